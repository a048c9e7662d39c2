"""Times as subtitle files and scripts write them."""


def timestamp(ms: int, separator: str = ".") -> str:
    """Hours, minutes, seconds and, after `separator`, milliseconds: 01:02:03.004."""
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{separator}{ms % 1000:03}"
