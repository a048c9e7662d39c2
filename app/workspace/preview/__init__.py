"""Playing a project as it is now, with no export."""
