"""The video tools: work on files rather than projects, with snake_case arguments and results."""
