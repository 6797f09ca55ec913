"""Statistics on predictions."""
