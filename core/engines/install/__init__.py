"""Downloading, converting and removing models. It loads each engine to prove that a model works."""
