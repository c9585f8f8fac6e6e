"""A course's folders, config and released assignments."""
