"""The catalog of models, and downloading, installing and loading them."""
