"""The Settings dialog, one file a page. A change applies at once."""
