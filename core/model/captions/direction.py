"""Right-to-left text across wrapped lines.

A player lays out each line of a cue as a paragraph of its own, so a direction mark holds only until the line ends.
"""

from core.scripts import DIRECTION_MARKS

_PLAIN_MARKS = ("\u200e", "\u200f", "\u061c")
_CLOSERS = dict.fromkeys("\u202a\u202b\u202d\u202e", "\u202c") | dict.fromkeys("\u2066\u2067\u2068", "\u2069")
"""For each control that opens an embedding, an override or an isolate, the control that closes it."""


def keep_direction(lines: list[str]) -> list[str]:
    """The lines of one wrapped text, each with the marks that make it run as it did within the whole."""
    if set(DIRECTION_MARKS).isdisjoint("".join(lines)):
        return lines
    mark = lines[0][0] if lines[0].startswith(_PLAIN_MARKS) else ""
    directed = []
    still_open: list[str] = []
    for number, line in enumerate(lines, 1):
        reopened = "".join(still_open)
        for character in line:
            if character in _CLOSERS and character not in still_open[-1:]:
                still_open.append(character)
            elif still_open and character == _CLOSERS[still_open[-1]]:
                still_open.pop()
        whole = reopened + line + "".join(_CLOSERS[opener] for opener in reversed(still_open))
        whole = mark + whole.removeprefix(mark)
        directed.append(whole if number == len(lines) else whole.removesuffix(mark) + mark)
    return directed
