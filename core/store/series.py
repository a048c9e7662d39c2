"""Series, their episodes and their voiceprints.

Voiceprints are in no other table, and in no value that a project, a history entry or a reply holds. Deleting a series
deletes them all.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select, update

from core.errors import Code, DubroomError
from core.events import Events, ProjectListChanged, SeriesChanged
from core.messages import tr
from core.model.project import ProjectId
from core.model.series import Series, VoiceSample
from core.store import schema
from core.store.database import Database
from core.store.row_cache import RowCache

_IN_MEMORY = 256
_SERIES = TypeAdapter(Series)
_series, _episodes, _samples = schema.series.c, schema.episodes.c, schema.voice_samples.c


@dataclass(frozen=True, slots=True)
class HeardEpisode:
    """The voiceprints of all the speech in an episode."""

    recording: str
    voiceprints: bytes = field(repr=False)


class SeriesStore:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events
        self._loaded = RowCache[Series](database, _IN_MEMORY)

    def all(self) -> list[Series]:
        """Every series, in order of name."""
        with self._database.reading() as connection:
            found = [self.get(series_id) for series_id in connection.scalars(select(_series.id)).all()]
        return sorted(found, key=lambda series: (series.name.casefold(), series.id))

    def get(self, series_id: str) -> Series:
        return self._loaded.get(series_id, lambda: self._read(series_id))

    def of(self, project_id: str) -> Series | None:
        """The series that the project is an episode of."""
        with self._database.reading() as connection:
            series_id = connection.scalar(select(_episodes.series_id).where(_episodes.project_id == project_id))
            return self.get(series_id) if series_id else None

    def save(self, series: Series) -> None:
        """Add or replace a series. The voice samples of people who are no longer in it are deleted."""
        values = {"value": _SERIES.dump_json(series).decode()}
        with self._database.transaction() as connection:
            stored = connection.scalar(select(_series.value).where(_series.id == series.id))
            if stored == values["value"]:
                return
            if stored:
                connection.execute(update(schema.series).where(_series.id == series.id), values)
            else:
                connection.execute(insert(schema.series), {"id": series.id, **values})
            gone = _samples.member_id.not_in([one.id for one in series.people])
            connection.execute(delete(schema.voice_samples).where(_samples.series_id == series.id, gone))
            self._loaded.change(series.id, series)
            self._database.after_commit(lambda: self._events.publish(SeriesChanged(series.id)))

    def delete(self, series_id: str) -> None:
        """Delete a series, but not its projects. Compact the database next, so that its files keep no voiceprint."""
        with self._database.transaction() as connection:
            series = self.get(series_id)
            connection.execute(delete(schema.series).where(_series.id == series.id))
            self._database.note_erasure()
            self._loaded.change(series.id, None)
            self._database.after_commit(lambda: self._events.publish(SeriesChanged(series.id)))
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def episode_ids(self, series_id: str) -> list[ProjectId]:
        """The series' projects, the oldest first."""
        query = select(_episodes.project_id).join(schema.projects).where(_episodes.series_id == series_id)
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(schema.projects.c.created_at)))

    def enrol(self, project_id: str, series_id: str | None) -> None:
        """Make a project an episode of this series, or of none. It loses any voiceprints that it had."""
        with self._database.transaction() as connection:
            connection.execute(delete(schema.episodes).where(_episodes.project_id == project_id))
            if series_id:
                connection.execute(
                    insert(schema.episodes), {"project_id": project_id, "series_id": self.get(series_id).id}
                )
            self._database.after_commit(lambda: self._events.publish(ProjectListChanged()))

    def heard(self, project_id: str) -> HeardEpisode | None:
        query = select(_episodes.recording, _episodes.voiceprints).where(_episodes.project_id == project_id)
        with self._database.reading() as connection:
            row = connection.execute(query.where(_episodes.voiceprints.is_not(None))).first()
        return HeardEpisode(*row) if row else None

    def recording(self, project_id: str) -> str | None:
        """The digest of the source that was last listened to for this episode, whether or not it had any sound."""
        query = select(_episodes.recording).where(_episodes.project_id == project_id)
        with self._database.reading() as connection:
            found: str | None = connection.scalar(query)
        return found

    def keep_heard(self, project_id: str, recording: str, voiceprints: bytes | None) -> None:
        self._update_episode(project_id, recording=recording, voiceprints=voiceprints, learnt_revision=None)

    def unlearnt(self, series_id: str) -> list[ProjectId]:
        """The episodes that were heard, and have changed since the series last learnt from them, the latest last."""
        projects = schema.projects.c
        query = select(projects.id).join(schema.episodes).where(_episodes.series_id == series_id)
        is_new = _episodes.learnt_revision.is_distinct_from(projects.revision) & _episodes.recording.is_not(None)
        with self._database.reading() as connection:
            return list(connection.scalars(query.where(is_new).order_by(projects.updated_at)))

    def mark_learnt(self, project_id: str, revision: int) -> None:
        self._update_episode(project_id, learnt_revision=revision)

    def samples(self, series_id: str) -> list[VoiceSample]:
        query = select(_samples.member_id, _samples.recording, _samples.voiceprint)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(_samples.series_id == series_id).order_by(_samples.id))
            return [VoiceSample(*row) for row in rows]

    def keep_samples(self, series_id: str, samples: Iterable[VoiceSample], in_place_of: str | None = None) -> None:
        """Replace the series' samples from the source whose digest is `in_place_of`, or else all of its samples."""
        rows = [
            {
                "series_id": series_id,
                "member_id": one.member_id,
                "recording": one.recording,
                "voiceprint": one.voiceprint,
            }
            for one in samples
        ]
        with self._database.transaction() as connection:
            old = [] if in_place_of is None else [_samples.recording == in_place_of]
            connection.execute(delete(schema.voice_samples).where(_samples.series_id == series_id, *old))
            if rows:
                connection.execute(insert(schema.voice_samples), rows)

    def _read(self, series_id: str) -> Series:
        with self._database.reading() as connection:
            value = connection.scalar(select(_series.value).where(_series.id == series_id))
        if value is None:
            message = tr("There is no such series. It may have been deleted: list the series again.")
            raise DubroomError(Code.SERIES_NOT_FOUND, message, field="seriesId")
        return _SERIES.validate_json(value)

    def _update_episode(self, project_id: str, **values: object) -> None:
        with self._database.transaction() as connection:
            connection.execute(update(schema.episodes).where(_episodes.project_id == project_id), values)
