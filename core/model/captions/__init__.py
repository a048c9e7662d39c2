"""The one layout of captions, which serves the preview, subtitle files, embedded tracks and burn-in."""
