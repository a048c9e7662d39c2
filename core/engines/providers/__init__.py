"""Engines on a server or in a cloud. They run in the app's process, which holds the keys."""
