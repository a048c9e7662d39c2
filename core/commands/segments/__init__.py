"""Commands on a project's lines."""
