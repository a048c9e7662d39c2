"""Commands that plan and start dubbing jobs."""
