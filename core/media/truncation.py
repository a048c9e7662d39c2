"""Telling a file that was cut short from a whole one, without reading all of it."""

from pathlib import Path

from core.errors import Code, DubroomError
from core.media.input_file import file_head, file_identity, open_media
from core.media.probe import probe
from core.messages import tr

LONGEST_HOURS = 48
_LARGEST_OGG_PAGE = 65307


def check_whole(path: Path) -> None:
    """Refuse a file that was cut short, as by an interrupted download, or is past LONGEST_HOURS. Reads little."""
    info = probe(path)
    if info.duration_ms > LONGEST_HOURS * 3_600_000:
        message = tr(
            "{name} is longer than {hours} hours, or its timestamps are damaged. Divide it, or convert it.",
            name=path.name,
            hours=LONGEST_HOURS,
        )
        raise DubroomError(Code.VIDEO_UNREADABLE, message)
    with open_media(path, quick=True) as container:
        if info.format.startswith("mov"):
            lasts = [entries[len(entries) - 1] for stream in container.streams if (entries := stream.index_entries)]
            cut = any(last.pos + last.size > file_identity(path)[0] for last in lasts)
        # The frame that states an MP3's length also delays its start. Without it, FFmpeg's length is a guess.
        elif info.format in ("flv", "flac") or (info.format == "mp3" and info.start_ms):
            cut = info.start_ms + info.duration_ms < 0.95 * (container.duration or 0) / 1000 - 500
        elif info.format == "ogg":
            cut = _ends_inside_ogg_page(path)
        else:
            cut = _declared_size(path) > file_identity(path)[0]
    if cut:
        message = tr(
            "{name} is incomplete: it stops before its end. Copy or download it again, or convert it to keep what is "
            "there.",
            name=path.name,
        )
        raise DubroomError(Code.VIDEO_UNREADABLE, message)


def _ends_inside_ogg_page(path: Path) -> bool:
    """A page's 27th byte counts the bytes that follow it, whose sum is the size of the rest."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LARGEST_OGG_PAGE))
        _, mark, rest = file.read().rpartition(b"OggS\0")
    page = mark + rest
    return bool(mark) and (len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]))


def _declared_size(path: Path) -> int:
    """What a RIFF or Matroska header says the file's size is. 0 if it does not say, as in a live recording."""
    head = file_head(path)
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size if size < 0x7FFF0000 else 0
    segment = head.find(b"\x18\x53\x80\x67") + 4
    if not head.startswith(b"\x1a\x45\xdf\xa3") or not 4 < segment < len(head):
        return 0
    length = 9 - head[segment].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(head[segment : segment + length]) & unknown
    return 0 if size == unknown else segment + length + size
