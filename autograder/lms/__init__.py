"""From a learning management system and back."""
