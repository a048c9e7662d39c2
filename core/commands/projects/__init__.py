"""Commands on whole projects: making, reading, changing, copying and deleting them."""
