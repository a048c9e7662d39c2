"""Making a line's own take from a file or from the microphone. Only a person can record."""

from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import Field

from core.commands.base import Context, Reply
from core.commands.fields import SegmentRef
from core.commands.idempotency import OnDub
from core.commands.receipts import Receipt, commit
from core.commands.segments.reading import existing
from core.errors import Code, DubroomError, Notice, invalid
from core.events import RecordingsChanged
from core.languages import language_name
from core.media.loudness import PER_MS
from core.media.own_takes import Phrases, is_clipped, length_ms, read_sound, spoken_phrases, tightened
from core.media.samples import from_pcm
from core.messages import tr
from core.model.change import Change, combined
from core.model.edits import SegmentDraft
from core.model.fitting import fit, room_ms
from core.model.limits import MAX_TAKE_MS
from core.model.project import Project
from core.model.timing import timing
from core.store.own_takes import TakeFiles

_MOST_IMPORTED_MS = 2 * MAX_TAKE_MS
"""The most speech that one batch may import, since all of it is held in memory."""


def read_takes(context: Context, paths: Mapping[int, str]) -> dict[int, Phrases]:
    """The speech in each granted file, by the index of its operation. This is slow, so it precedes the transaction."""
    takes: dict[int, Phrases] = {}
    for index, path in paths.items():
        try:
            resolved = context.library.grants.readable(path, "path")
            if not (phrases := spoken_phrases(read_sound(resolved))):
                message = tr("{name} holds no speech, only silence or noise. Choose another file.", name=resolved.name)
                raise DubroomError(Code.NO_SPEECH, message)
            takes[index] = tightened(phrases, MAX_TAKE_MS)
            if sum(map(length_ms, takes.values())) > _MOST_IMPORTED_MS:
                message = tr(
                    "One batch can import at most {minutes} minutes of speech. Split it.",
                    minutes=_MOST_IMPORTED_MS // 60_000,
                )
                raise invalid("path", message, rule="maximumDuration", maximum=_MOST_IMPORTED_MS)
        except DubroomError as error:
            error.details |= {"field": "path", "operationIndex": index}
            raise
    return takes


def save_take(files: TakeFiles, project: Project, segment_id: int, phrases: Phrases) -> str:
    """Returns the address. A line that the same batch adds has no window yet, so its take keeps its pauses."""
    segment = project.segments.get(segment_id)
    return files.save(tightened(phrases, room_ms(project, segment) if segment else MAX_TAKE_MS))


def with_takes_fitted(context: Context, project: Project, change: Change, ids: Collection[int]) -> Change:
    """The change, with these lines put in step with their speakers as a Dub would."""
    if not ids:
        return change
    library, after = context.library, change.apply(project).in_language(project.language)
    # A take that repairs a damaged file changes no row, and views must still hear of it.
    event = RecordingsChanged(project.id, project.language, tuple(ids))
    library.database.after_commit(lambda: library.events.publish(event))
    return combined(project, [change, fit(after, ids, library.recordings.of(after).recording)])


def overrun_notices(context: Context, project: Project, change: Change, ids: Collection[int]) -> tuple[Notice, ...]:
    if not ids:
        return ()
    after = change.apply(project).in_language(project.language)
    voicing = context.library.recordings.of(after).voicing
    lengths = ((one, voicing(one).duration_ms) for one in filter(None, map(after.segments.get, ids)) if one.own_take)
    late = tuple(one.id for one, length in lengths if length and timing(one, length).overrun_ms)
    message = tr("The take is too long for its line, and runs over what follows. Shorten it, or lengthen the window.")
    return (Notice("linesOverrun", message, late),) if late else ()


class RecordTake(OnDub[Receipt]):
    """Make what the microphone heard a line's own take, as one undo step."""

    exclusive, in_order = False, True

    id: SegmentRef
    pcm: Annotated[bytes, Field(max_length=2 * PER_MS * MAX_TAKE_MS, repr=False)]
    """Mono, 16-bit and little-endian, at the mixer's rate."""

    def run(self, context: Context) -> Reply[Receipt]:
        sound = from_pcm(self.pcm[: len(self.pcm) // 2 * 2])
        if not sound.any():
            # This is all that macOS, and a muted microphone anywhere, gives an app that may not listen.
            message = tr(
                "The microphone gave no sound at all. Unmute it or choose another, and check that the system's "
                "privacy settings let Dubroom use it."
            )
            raise DubroomError(Code.NO_SPEECH, message)
        if not (phrases := spoken_phrases(sound)):
            message = tr("No speech was heard. Move closer to the microphone or turn it up, and record again.")
            raise DubroomError(Code.NO_SPEECH, message)
        with context.library.database.transaction():
            return self._save(context, phrases, is_clipped(sound))

    def _save(self, context: Context, phrases: Phrases, clipped: bool) -> Reply[Receipt]:
        project = self.project(context)
        existing(project, [self.id])
        with TakeFiles(context.library.recordings.of(project)) as files:
            draft = SegmentDraft(project)
            draft.set_own_take(self.id, save_take(files, project, self.id, phrases))
            change = with_takes_fitted(context, project, draft.finish(), [self.id])
            warnings = overrun_notices(context, project, change, [self.id])
            if clipped:
                message = tr("The take was too loud for the microphone, and may sound harsh. Turn it down a little.")
                warnings += (Notice("takeClipped", message, (self.id,)),)
            label = tr("{action}: line {id}", action=tr("Record a take"), id=project.segments.number(self.id))
            label += f" ({language_name(project.language)})" if len(project.dubs) > 1 else ""
            return commit(context, project, change, label, warnings)
