"""The first page: every project as a card."""
