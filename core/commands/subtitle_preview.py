"""A look at a subtitle file before a project is made from it, so that a person sees whether its letters are right."""

from dataclasses import dataclass
from pathlib import Path

from core.commands.base import Command, Context, Reply
from core.commands.fields import EncodingName, FilePath

PREVIEW_LINES = 3


@dataclass(frozen=True, slots=True)
class SubtitlePreview:
    lines: tuple[str, ...]
    encoding: str


class PreviewSubtitles(Command[SubtitlePreview]):
    """The first lines of a file that the person has chosen. It grants nothing."""

    exclusive = False

    path: FilePath
    encoding: EncodingName = ""

    def run(self, context: Context) -> Reply[SubtitlePreview]:
        from core.media.subtitles.reading import read_subtitles  # deferred: most projects start from speech

        file = read_subtitles(Path(self.path), encoding=self.encoding)
        cues = file.cues
        lines = [cue.text for cue in cues[:PREVIEW_LINES]]
        if not file.encoding.startswith("utf") and all(line.isascii() for line in lines):
            # ASCII looks right in every code page, so the last place goes to a line that would show a wrong one.
            lines[-1] = next((cue.text for cue in cues if not cue.text.isascii()), lines[-1])
        return Reply(SubtitlePreview(tuple(lines), file.encoding))
