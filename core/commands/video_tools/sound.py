"""The tools for a file's sound."""

import re
from typing import Annotated, Literal

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.fields import FilePath, Language
from core.commands.video_tools import errors
from core.commands.video_tools.base import (
    JobTool,
    Overwrite,
    Result,
    Seconds,
    Target,
    VideoPath,
    Written,
    apart_if_long,
    chosen_format,
    duration_s,
    granted_input,
    granted_output,
    megabytes,
    within_reply_budget,
)
from core.dubbing.heard_lines import forget, hear
from core.engines.models.whisper_languages import whisper_code
from core.engines.transcribe.interface import TranscribeRequest
from core.errors import invalid
from core.jobs.run import Run
from core.languages import normalise_language
from core.media.decode import require_sound
from core.media.editing.edits import extract_sound
from core.media.input_file import open_media
from core.media.truncation import check_whole
from core.messages import tr
from core.model.job import Order

_FORMATS = {"mp3": "mp3", "wav": "wav", "aac": "aac", "m4a": "aac"}
_KILOBITS = {"mp3": (32, 320), "aac": (16, 512), "wav": (1, 10_000)}


class WrittenSound(Written):
    duration: float
    audio_format: str
    file_size_mb: float


class SpokenLine(Result):
    start: float
    end: float
    text: str
    speaker: int


class FileTranscript(Result):
    text: str
    language: str
    duration: float
    segments: list[SpokenLine]
    next_start: float | None
    """Set when the reply had no room for the rest."""


class ExtractAudio(JobTool):
    """Save a video's sound as a file.

    It takes the default audio track. Times in the file are the same as in the video.
    """

    tool = Tool("video_extract_audio", "Extract the sound", destructive=True, video_error=errors.AUDIO_EXTRACTION)

    video_path: VideoPath
    output_path: FilePath
    """Where to save the sound. AAC may be named .aac or .m4a."""
    audio_format: Literal["mp3", "wav", "aac"] = "mp3"
    """The sound's format. If left out, output_path's extension decides."""
    bitrate: Annotated[str, Field(max_length=20)] = "192k"
    """Bits a second, such as 128k: 32k to 320k for mp3, and 16k to 512k for aac. WAV has no use for it."""
    overwrite: Overwrite = False

    def run(self, context: Context) -> Reply[Result]:
        source, output = granted_input(context, self.video_path), granted_output(context, self.output_path)
        named = self.audio_format if "audio_format" in self.model_fields_set else None
        audio_format = chosen_format(output, _FORMATS, named, "audio_format", self.audio_format)
        file_format = "m4a" if output.suffix.lower() == ".m4a" else audio_format
        bit_rate = self._bit_rate(*_KILOBITS[audio_format])
        target = Target(context, output, self.overwrite, [source]).checked()

        def work(run: Run) -> Result:
            target.write(lambda partial: apart_if_long(run, extract_sound, source, bit_rate, partial, file_format))
            return WrittenSound(
                output_path=str(output),
                duration=duration_s(output),
                audio_format=audio_format,
                file_size_mb=megabytes(output),
            )

        return self.as_job(context, [source], work, file_format)

    def _bit_rate(self, least: int, most: int) -> int:
        written = re.fullmatch(r"(?i)\s*([0-9]+)\s*(k|kbps)?\s*", self.bitrate)
        bits = int(written[1]) * (1000 if written[2] or int(written[1]) < 1000 else 1) if written else 0
        if not least * 1000 <= bits <= most * 1000:
            message = tr("bitrate must be from {least}k to {most}k, such as 192k.", least=least, most=most)
            raise invalid("bitrate", message, minimum=least * 1000, maximum=most * 1000)
        return bits


class TranscribeAudio(JobTool):
    """Transcribe a sound or video file on this computer, with no project. If the reply has next_start, pass it as
    start.

    Times are in seconds, and speakers are numbered. It needs an installed speech model. The rest of a transcript that
    did not fit the reply comes at once.
    """

    tool = Tool("audio_transcribe", "Transcribe a file", read_only=True, video_error=errors.AUDIO_EXTRACTION)
    input_field = "audio_path"

    audio_path: FilePath
    """The full path of a granted sound or video file."""
    language: Language | None = None
    """The spoken language, such as en or pt-BR. Detected if left out."""
    start: Seconds = 0
    """Leave out the lines that begin before this second."""

    def run(self, context: Context) -> Reply[Result]:
        source = granted_input(context, self.audio_path, self.input_field)
        if language := self.language and normalise_language(self.language):
            whisper_code(language)
        check_whole(source)
        with open_media(source) as container:
            require_sound(source, container, None)
        engine, _ = context.library.dubbing.inventory().recogniser("", Order(()))
        request, results = (
            TranscribeRequest(source, engine.id, language=language),
            context.library.results.of_file(str(source)),
        )

        def work(run: Run) -> Result:
            batches = list(hear(run, engine, request, results, results))
            lines = [
                SpokenLine(start=line.start_ms / 1000, end=line.end_ms / 1000, text=line.text, speaker=line.speaker + 1)
                for batch in batches
                for line in batch.lines
                if line.start_ms / 1000 >= self.start
            ]
            listed = within_reply_budget(lines, lambda line: [line.model_dump(), line.text])
            if len(listed) == len(lines):
                forget(request, results)
            return FileTranscript(
                text=" ".join(line.text for line in listed),
                language=batches[0].language if batches else language or "",
                duration=duration_s(source),
                segments=listed,
                next_start=lines[len(listed)].start if len(listed) < len(lines) else None,
            )

        return self.as_job(context, [source], work, transcribes=str(source))
