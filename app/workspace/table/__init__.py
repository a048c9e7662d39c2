"""The lines as a table, with filters, find and replace."""
