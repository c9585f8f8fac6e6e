"""The only maker of the verdict "proved"."""
