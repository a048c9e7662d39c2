"""The queue, a running job and the worker process. Nothing here knows about dubbing."""
