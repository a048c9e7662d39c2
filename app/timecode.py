"""Formats times and speeds for display, and parses the times that a person types."""

import re

from PySide6.QtCore import QLocale

_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,6})(?:[.,](\d{1,3}))?")


def format_time(time_ms: float, decimals: int = 3) -> str:
    """Format a time as `1:02.500`. Hours appear only from one hour on."""
    seconds, thousandths = divmod(max(0, round(time_ms)), 1000)
    minutes, seconds = divmod(seconds, 60)
    whole = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
    return f"{whole}.{f'{thousandths:03}'[:decimals]}" if decimals else whole


def parse_time(text: str) -> int | None:
    """Parse `62.5`, `1:02.5` or `00:01:02,500` into milliseconds. Return None for anything else."""
    if not (match := _TIME.fullmatch(text)):
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    return ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int(fraction.ljust(3, "0"))


def format_speed(acceleration: float) -> str:
    return f"{QLocale().toString(float(acceleration), 'f', 2)}×"


def format_seconds(duration_ms: int) -> str:
    return f"{QLocale().toString(duration_ms / 1000, 'f', 2)} s"
