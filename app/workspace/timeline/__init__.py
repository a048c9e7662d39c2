"""The waveform, and a lane of lines for each speaker."""
