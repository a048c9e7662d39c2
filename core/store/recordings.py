"""Recordings, addressed by what they hold. Whether a line has one is always looked up on disk, never stored.

A file that is missing, cut short or not a WAV file counts as absent, so the line simply needs a voice again. A
person's own take is stored like any other, but no job makes one: a line that has one has no utterance.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from core.files import flush_to_disk, whole_file, write_error
from core.fingerprint import fingerprint
from core.media.recording_marks import read_recording
from core.model import own_takes
from core.model.change import Change
from core.model.delivery import Recording, deliver
from core.model.glossary import respeller
from core.model.project import Project
from core.model.review import Voicing, heard_take, text_to_speak, words_of
from core.model.segment import Segment
from core.model.speech import Utterance
from core.model.verdict import verdict_on

_REMEMBERED = 120_000
"""Enough for 10,000 lines in ten languages. A pass over more recordings than this finds none of them in the cache."""
_FLUSHING_THREADS = 16
_PAID = "paid-"
_DISPOSABLE = "disposable"
_EMPTY = Voicing("empty")
_VOICED = Voicing("voiced")
_NEEDS_VOICE = Voicing("needsVoice")
_TAKE_MISSING = Voicing("takeMissing")


class Voices(Protocol):
    """What a recording's address needs to know of the engines."""

    def version(self, voice: str) -> str | None:
        """An id of the voice's weights. It is None for a provider's voice, whose recordings are paid for."""

    def revision(self, voice: str, text: str) -> str:
        """This is empty, unless an earlier Dubroom made this voice read this text wrongly."""


class ProjectRecordings:
    """The recordings of one state of a project, in one language. It is cheap to make, and safe on any thread."""

    def __init__(self, project: Project, folder: Path, voices: Voices) -> None:
        self._language = project.language
        self._dub = project.dub
        self._folder = folder
        self._prefix = f"{folder}{os.sep}"
        self._respell = respeller(project.dub.glossary)
        self._voices = voices
        self._versions: dict[str, str | None] = {}

    def utterance(self, segment: Segment) -> Utterance | None:
        """What the line's voice has to say, or None if nothing."""
        if not (text := text_to_speak(segment, self._respell)):
            return None
        part = self._dub.part(segment.speaker_id)
        key, shift = self._key(segment, text)
        return Utterance(key, text, self._language, part.voice, part.speed, segment.take, pitch_shift=shift)

    def _key(self, segment: Segment, text: str) -> tuple[str, float]:
        """The address of the line's voice saying this text, and the pitch shift that is part of that recording."""
        part = self._dub.part(segment.speaker_id)
        if part.voice not in self._versions:
            self._versions[part.voice] = self._voices.version(part.voice)
        if (version := self._versions[part.voice]) is not None:
            version += self._voices.revision(part.voice, text)
        # A provider's recording is shifted as it is mixed, so that a new shift is never paid for.
        shift = 0.0 if version is None else float(part.pitch_shift)
        return _address(text, self._language, version, part.voice, float(part.speed), segment.take, shift), shift

    def address(self, segment: Segment) -> str:
        """The address of what is heard for the line, be it an own take or a voice's, or "" if nothing is."""
        return heard_take(segment) or (utterance.key if (utterance := self.utterance(segment)) else "")

    def missing(self, segments: Iterable[Segment]) -> dict[int, Utterance]:
        """What these lines have to say and have no recording of, by segment id."""
        utterances = ((segment.id, self.utterance(segment)) for segment in segments)
        return {key: one for key, one in utterances if one and not self.measure(one.key)}

    def voicing(self, segment: Segment) -> Voicing:
        address, words, lacking = self._wanted(segment)
        if not (address and (recording := self.measure(address))):
            return lacking
        return Voicing("voiced", deliver(segment, recording), verdict_on(words, recording.verdict))

    def presence(self, segment: Segment) -> Voicing:
        """Like `voicing`, for a caller that needs only the state. It saves laying the recording out over its line."""
        address, _, lacking = self._wanted(segment)
        return _VOICED if address and self.measure(address) else lacking

    def unopened_presence(self, segment: Segment) -> Voicing:
        """Like `presence`, for counting whole languages. It opens no file, so a damaged one counts as a recording."""
        address, _, lacking = self._wanted(segment)
        return _VOICED if address and os.access(f"{self._prefix}{address}.wav", os.F_OK) else lacking

    def _wanted(self, segment: Segment) -> tuple[str, str, Voicing]:
        """The address of the line's recording, the words that it should say, and the line's state without it."""
        if take := heard_take(segment):
            return take, words_of(segment), _TAKE_MISSING
        if words := text_to_speak(segment, self._respell):
            return self._key(segment, words)[0], words, _NEEDS_VOICE
        return "", "", _EMPTY

    def recording(self, segment: Segment) -> Recording | None:
        return self.measure(address) if (address := self.address(segment)) else None

    def measure(self, key: str) -> Recording | None:
        """What the file at this address says of itself, or None if it is missing or damaged."""
        path = f"{self._prefix}{key}.wav"  # A Path would cost more than the look-up itself.
        try:
            status = os.stat(path)
        except OSError:
            return None
        return _measure(path, status.st_size, status.st_mtime_ns)

    def addresses(self) -> set[str]:
        """The addresses that have a file, in any language. No file is opened, so a damaged one counts too."""
        try:
            return {name.removesuffix(".wav") for name in os.listdir(self._folder) if name.endswith(".wav")}
        except OSError:
            return set()

    def path(self, key: str) -> Path:
        return self._folder / f"{key}.wav"

    def save(self, key: str, wav: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with whole_file(self.path(key)) as partial:
            partial.write_bytes(wav)

    def save_arriving(self, wavs: Iterable[tuple[str, bytes]]) -> None:
        """Save many recordings by address, inside `Recordings.arriving`, which discards any that is left half written.

        They are flushed together at the end, because a disk takes many flushes at once far faster than in turn.
        """
        paths = []
        with _writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        for key, wav in wavs:  # A fault in reading them is for the caller to explain.
            paths.append(path := self.path(key))
            with _writing(path):
                path.write_bytes(wav)
        with _writing(self._folder), ThreadPoolExecutor(_FLUSHING_THREADS, "flushing") as pool:
            list(pool.map(flush_to_disk, paths))


class Recordings:
    def __init__(self, root: Path, voices: Voices) -> None:
        self._root = root
        self._voices = voices

    def of(self, project: Project) -> ProjectRecordings:
        return ProjectRecordings(project, self._root / project.id / "recordings", self._voices)

    def cache(self, project_id: str) -> Path:
        """The project's folder for whatever can be derived again, such as its waveform."""
        return self._root / project_id / "cache"

    def changed_ns(self, project_id: str) -> int:
        """When the project last gained or lost a recording, or 0 if it never had one."""
        try:
            return os.stat(os.path.join(self._root, project_id, "recordings")).st_mtime_ns
        except OSError:
            return 0

    def keys(self, project: Project) -> set[str]:
        """The addresses of the recordings that the project has and uses, in any language."""
        measure = self.of(project).measure
        return {key for key in self._used(project) if measure(key)}

    def copy(self, original: Project, copy: Project) -> None:
        """Give the copy those of the original's recordings that it uses and doesn't have yet. This can be slow."""
        theirs, own = self.of(original), self.of(copy)
        for key in (self._used(copy) & theirs.addresses()) - own.addresses():
            with suppress(FileNotFoundError):  # The original may be being deleted.
                _link(theirs.path(key), own, key)

    def borrow(self, project: Project, keys: Iterable[str]) -> list[str]:
        """Give the project those of these recordings that another project has paid for, and return their addresses."""
        wanted, own, borrowed = {key for key in keys if key.startswith(_PAID)}, self.of(project), []
        for path in self._root.glob(f"*/recordings/{_PAID}*.wav") if wanted else ():
            if path.stem in wanted and path != own.path(path.stem):
                with suppress(OSError):  # The other project may be being deleted.
                    _link(path, own, path.stem)
                if own.measure(path.stem):
                    wanted.remove(path.stem)
                    borrowed.append(path.stem)
        return borrowed

    @contextmanager
    def arriving(self, project_id: str) -> Iterator[None]:
        """Guard recordings that are saved before their project is. If the block fails or the app is killed, they go."""
        folder = self._root / project_id
        with _writing(folder):
            folder.mkdir(parents=True)
            (folder / _DISPOSABLE).touch()
        try:
            yield
        except BaseException:
            self.delete(project_id)
            raise
        (folder / _DISPOSABLE).unlink()

    def mark_disposable(self, project_id: str) -> None:
        """Call it before deleting a project, so that its recordings go even if the app is killed before `delete`."""
        with suppress(OSError):  # It may have no folder, and a full disk must not stop a deletion.
            (self._root / project_id / _DISPOSABLE).touch()

    def delete(self, project_id: str) -> None:
        """The folder's mark goes last, so that whatever a kill leaves is still known to be disposable."""
        folder = self._root / project_id
        for part in (*folder.glob("*/"), folder):
            shutil.rmtree(part, ignore_errors=True)

    def folders(self) -> list[Path]:
        """The projects' folders, named by id. A kill in an import or a deletion leaves one that has no project."""
        return list(self._root.glob("*/"))

    def unused(self, project: Project, *paths_through_history: list[Change]) -> list[Path]:
        """The recordings that no state of the project uses, apart from those that were paid for."""
        needed = self._used(project)
        for steps in paths_through_history:
            state = project
            for change in steps:
                state = change.apply(state)
                for seen in map(state.in_language, state.dubs):
                    needed |= self._keys(seen, change.segments_that_may_sound_different(seen))
        paths = (self._root / project.id / "recordings").glob("*")
        return [path for path in paths if path.stem not in needed and not path.name.startswith(_PAID)]

    def _used(self, project: Project) -> set[str]:
        return {key for seen in map(project.in_language, project.dubs) for key in self._keys(seen, seen.segments)}

    def _keys(self, project: Project, segments: Iterable[Segment]) -> set[str]:
        """A take counts even while its line keeps the original sound."""
        address = self.of(project).address
        return {key for segment in segments if (key := segment.own_take or address(segment))}


def is_precious(path: Path) -> bool:
    """Whether a recording can't be made again for nothing: a provider was paid for it, or it is a person's own."""
    return path.name.startswith((_PAID, own_takes.PREFIX))


def is_disposable(folder: Path) -> bool:
    """Whether the folder's project is being imported or deleted, or was when the app was killed."""
    return (folder / _DISPOSABLE).exists()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise write_error(error, path) from error


def _link(source: Path, destination: ProjectRecordings, key: str) -> None:
    destination.path(key).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, destination.path(key))  # Sharing is safe, because a recording is replaced and never changed.
    except OSError:
        destination.save(key, source.read_bytes())


@lru_cache(maxsize=_REMEMBERED)
def _address(text: str, language: str, version: str | None, voice: str, speed: float, take: int, shift: float) -> str:
    """An unshifted recording has the address that it had before voices could be shifted."""
    inputs = (text, language, version or "", voice, speed, take, *filter(None, [shift]))
    return (_PAID if version is None else "") + fingerprint(*inputs)


@lru_cache(maxsize=_REMEMBERED)
def _measure(path: str, size: int, _modified_ns: int) -> Recording | None:
    return read_recording(path, size)
