"""The cues of a subtitle file that a line's text came from. They hold for as long as nobody changes the line."""

from zlib import crc32

from core.model.segment import ImportedCue, Line, Segment


def checksum(line: Line | Segment, text: str) -> int:
    return crc32(f"{line.spoken_start_ms} {line.spoken_end_ms} {text}".encode(errors="replace"))


def unchanged_cues(line: Line | Segment, text: str) -> list[ImportedCue]:
    """The cues that make up `text`, which is the line's source text or a translation. None if it wasn't imported."""
    if not line.imported:
        return []
    wanted, cues, text_end = checksum(line, text), [], 0
    for cue in line.imported:
        # A project file may come from anyone, so a cue that makes no sense is passed over.
        if cue.checksum == wanted and 0 <= cue.start_ms < cue.end_ms and text[text_end : max(0, cue.text_end)].strip():
            cues.append(cue)
            text_end = cue.text_end
    return cues if text_end == len(text) else []
