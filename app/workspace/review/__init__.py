"""Checking other people's work: what a history entry changed, and corrections from outside."""
