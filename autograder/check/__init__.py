"""What instructors and students call in a notebook."""
