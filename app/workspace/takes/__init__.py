"""A person's own takes: recording them, importing them, and what the Line panel offers for them."""
