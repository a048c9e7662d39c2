"""Series: reading and changing them, their cast, and series files."""
