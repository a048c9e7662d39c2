"""Recognition, translation and voices, with their catalog and installer."""
