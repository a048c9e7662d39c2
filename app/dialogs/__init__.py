"""Dialogs. Each is opened without blocking, and deletes itself when it closes."""
