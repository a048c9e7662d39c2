"""Written text to the words that a person would say. `words.spoken_words` is the way in."""
