"""Jobs as a person starts and follows them."""
