"""The catalog of models, and finding and loading those that are installed."""
