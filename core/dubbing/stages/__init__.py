"""The stages of a dubbing job, each one declaration."""
