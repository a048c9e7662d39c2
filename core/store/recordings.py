"""Recordings, addressed by what they hold. Whether a line has one is always looked up on disk, never stored.

A file that is missing, cut short or not a WAV file counts as absent, so the line simply needs a voice again.
"""

import os
import shutil
import wave
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from core.engines.providers.registry import is_remote
from core.engines.voice.interface import Utterance
from core.files import whole_file
from core.fingerprint import fingerprint
from core.model.change import Change
from core.model.project import Project
from core.model.review import Voicing
from core.model.segment import Segment
from core.model.speech import speakable
from core.model.terms import respeller

_PAID = "paid-"
_EMPTY = Voicing("empty")
_NEEDS_VOICE = Voicing("needsVoice")


class ProjectRecordings:
    """The recordings of one state of a project. Cheap to make, and safe on any thread."""

    def __init__(self, project: Project, folder: Path, model_version: Callable[[str], str]) -> None:
        self._project = project
        self._folder = folder
        self._respell = respeller(project.settings.glossary)
        self._model_version = model_version
        self._versions: dict[str, str] = {}

    def utterance(self, segment: Segment) -> Utterance | None:
        """What the line's voice has to say, or None if nothing."""
        text = speakable(segment.spoken_text.strip() or self._respell(segment.target_text))
        if not text or segment.keep_original:
            return None
        speaker, language = self._project.speakers[segment.speaker_id], self._project.settings.target_language
        voice = speaker.voice
        if voice not in self._versions:
            self._versions[voice] = self._model_version(voice) if voice and not is_remote(voice) else ""
        key = _address(text, language, self._versions[voice], voice, float(speaker.speed), segment.take)
        return Utterance(key, text, language, voice, speaker.speed, segment.take)

    def voicing(self, segment: Segment) -> Voicing:
        utterance = self.utterance(segment)
        return self.measure(utterance.key) if utterance else _EMPTY

    def measure(self, key: str) -> Voicing:
        path = f"{self._folder}{os.sep}{key}.wav"  # a Path would cost more than the look-up itself
        try:
            status = os.stat(path)
        except OSError:
            return _NEEDS_VOICE
        return _measure(path, status.st_size, status.st_mtime_ns)

    def path(self, key: str) -> Path:
        return self._folder / f"{key}.wav"

    def save(self, key: str, wav: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with whole_file(self.path(key)) as partial:
            partial.write_bytes(wav)


class Recordings:
    def __init__(self, root: Path, model_version: Callable[[str], str]) -> None:
        self._root = root
        self._model_version = model_version

    def of(self, project: Project) -> ProjectRecordings:
        return ProjectRecordings(project, self._root / project.id / "recordings", self._model_version)

    def cache(self, project_id: str) -> Path:
        """The project's folder for whatever can be derived again, such as its waveform."""
        return self._root / project_id / "cache"

    def keys(self, project: Project) -> set[str]:
        """Of the recordings that the project has and uses."""
        measure = self.of(project).measure
        return {key for key in self._keys(project, project.segments) if measure(key).state == "voiced"}

    def copy(self, original: Project, copy: Project) -> None:
        source, destination = self.of(original), self.of(copy)
        for key in self.keys(original) & self._keys(copy, copy.segments):
            destination.path(key).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source.path(key), destination.path(key))  # a recording is replaced, never changed
            except OSError:
                destination.save(key, source.path(key).read_bytes())

    def delete(self, project_id: str) -> None:
        shutil.rmtree(self._root / project_id, ignore_errors=True)

    def unused(self, project: Project, *paths_through_history: list[Change]) -> list[Path]:
        """The recordings that no state of the project uses, apart from those that were paid for."""
        needed = self._keys(project, project.segments)
        for steps in paths_through_history:
            state = project
            for change in steps:
                state = change.apply(state)
                needed |= self._keys(state, change.lines_that_may_sound_different(state))
        paths = (self._root / project.id / "recordings").glob("*")
        return [path for path in paths if path.stem not in needed and not path.name.startswith(_PAID)]

    def _keys(self, project: Project, segments: Iterable[Segment]) -> set[str]:
        return {utterance.key for utterance in map(self.of(project).utterance, segments) if utterance}


@lru_cache(maxsize=50_000)
def _address(text: str, language: str, version: str, voice: str, speed: float, take: int) -> str:
    return (_PAID if is_remote(voice) else "") + fingerprint(text, language, version, voice, speed, take)


@lru_cache(maxsize=50_000)
def _measure(path: str, size: int, _modified_ns: int) -> Voicing:
    try:
        with wave.open(path) as file:
            channels, width, rate, frames = file.getparams()[:4]
    except (OSError, EOFError, wave.Error):
        return _NEEDS_VOICE
    if (channels, width) != (1, 2) or not rate or not 0 < frames * width < size - 43:
        return _NEEDS_VOICE
    return Voicing("voiced", max(1, round(frames * 1000 / rate)))
