"""What a series does for its episodes: shared settings, and a cast that is known by voice."""
