"""Pictures and sound, on PyAV and NumPy. Time zero is the container's start, as players show it."""
