"""Frozen data that crosses layers. All of it turns into JSON with msgspec."""
