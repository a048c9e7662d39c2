"""What Dubroom may read, write, send and spend."""
