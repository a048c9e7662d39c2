"""The voice browser, and the field that opens it."""
