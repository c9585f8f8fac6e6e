"""The instructor's side: a new course, a release and its checks."""
