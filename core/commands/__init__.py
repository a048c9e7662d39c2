"""The bus, and one declaration for each command or query."""
