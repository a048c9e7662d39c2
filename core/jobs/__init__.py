"""Durable jobs, the worker process and the dubbing steps."""
