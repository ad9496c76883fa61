"""Word files and slides."""
