"""The New dub dialog, for one video and for many."""
