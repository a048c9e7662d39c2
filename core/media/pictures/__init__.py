"""Reading a video's frames as a player shows them."""
