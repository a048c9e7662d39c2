"""An assistant's one way to make or change a series, and to dub videos into it."""

from collections import Counter
from dataclasses import replace

from core.commands.base import Context, Reply, Tool
from core.commands.dubs.batches import Batch, BatchStart, QueuedVideo
from core.commands.envelope import envelope, room_left, too_large
from core.commands.episodes import EpisodeEffect
from core.commands.fields import Revision, SeriesRef
from core.commands.idempotency import Keyed, once, replay
from core.commands.paging import Item
from core.commands.receipts import approval_withdrawn
from core.commands.series.editing import ChangedSeries, changed_series, patched, series_before
from core.commands.series.patch import SeriesPatch
from core.commands.series.reading import outline
from core.errors import Code, DubroomError, invalid
from core.messages import tr
from core.model.series import Series

_LISTED_EPISODES = 100
_LISTED_IDS = 2000
_LISTED_WARNINGS = 20
_MOST_VIDEOS = 100


class EditSeries(SeriesPatch, Keyed[Item]):
    """Make a series (name, no seriesId) or change one, and with dub queue videos into its languages. Episodes share
    voices, glossaries and defaults. languages, terms and defaults replace the old. Preview a change first. Dub only
    when asked: providers may charge.

    Returning speakers get their names and voices by sound. A change reaches every episode that has no value of its own,
    as one undo step in each.
    """

    tool = Tool("edit_series", "Edit or dub a series", destructive=True, open_world=True)
    exclusive = False

    series_id: SeriesRef | None = None
    expected_revision: Revision | None = None
    preview: bool = False
    """Only tell which lines would change."""
    dub: Batch | None = None

    def run(self, context: Context) -> Reply[Item]:
        if self.preview:
            if self.dub:
                raise invalid("dub", tr("A preview queues nothing. See what a folder holds with list_media."))
            return self._reply(context, changed_series(context, self._before(context), self, apply=False), [])
        if earlier := replay(context, self.request_key, self.inputs(), dict):
            return earlier
        old, batch = self._before(context), None
        if self.dub:
            new = patched(context.library, old, self)
            batch = BatchStart(context, self.dub, new, new.languages, most_videos=_MOST_VIDEOS)
        prepared = batch.prepare() if batch else []
        if batch and not any(one.plan for one in prepared):
            raise next(one.video.error for one in prepared if one.video.error)

        def edit() -> Reply[Item]:
            changed = changed_series(context, self._before(context) if self.series_id else old, self, apply=True)
            return self._reply(context, changed, batch.start(prepared) if batch else [])

        return once(context, self.request_key, self.inputs(), dict, edit)

    def _before(self, context: Context) -> Series:
        series = series_before(context, self.series_id, self.name)
        if self.series_id and self.expected_revision not in (None, series.revision):
            message = tr(
                "The series has changed, and is now at revision {revision}. Read it again.", revision=series.revision
            )
            raise DubroomError(Code.REVISION_CONFLICT, message, field="expectedRevision", revision=series.revision)
        return series

    def _reply(self, context: Context, changed: ChangedSeries, videos: list[QueuedVideo]) -> Reply[Item]:
        """A stored reply outlives any one project, so it holds ids and counts, and no line's words."""
        effects = changed.episodes[:_LISTED_EPISODES]
        data = outline(context.library, changed.series) | {
            "seriesId": None if self.preview and not self.series_id else changed.series.id,
            "changedEpisodeCount": len(changed.episodes),
            "changedEpisodes": [_effect_json(one, _LISTED_IDS // len(effects)) for one in effects],
        }
        lines = sum(len(one.lines) for one in changed.episodes)
        counts = tr("Episodes: {episodes}. Lines: {lines}.", episodes=len(changed.episodes), lines=lines)
        if self.preview:
            advice = tr("Tell the user. When they agree, send the same without preview.")
            summary, revision = tr("Nothing is changed yet."), self._before(context).revision
            reply = Reply(data, f"{summary} {counts}", "ready", revision, next=advice)
        else:
            advice = (
                tr("If the user asks, redo the lines that changed with edit_series and an empty dub.") if lines else ""
            )
            advice = advice or tr("Read it with list_series.")
            reply = Reply(data, f"{tr('The series is saved.')} {counts}", revision=changed.series.revision, next=advice)
        if videos:
            jobs = [one.job_id for one in videos if one.job_id]
            notices = (one for video in videos for one in video.warnings)
            refused = sum(bool(one.error) for one in videos)
            reply = replace(
                reply,
                data=data | {"videos": list(map(_video_json, videos)), "lastJobId": jobs[-1] if jobs else None},
                summary=tr("Videos queued: {queued}. Refused: {refused}.", queued=len(jobs), refused=refused),
                status="accepted" if jobs else "ok",
                warnings=tuple(dict.fromkeys(one for one in notices if not one.segment_ids))[:_LISTED_WARNINGS],
                next=_batch_advice(has_jobs=bool(jobs), has_refusals=bool(refused)),
            )
        if any(line.reason == "approval" for one in changed.episodes for line in one.lines):
            reply = replace(reply, warnings=(approval_withdrawn(), *reply.warnings))
        if room_left(envelope(reply)) < 0:
            raise too_large()  # This rolls the edit back.
        return reply


def _batch_advice(has_jobs: bool, has_refusals: bool) -> str:
    refusals = tr("Tell the user which videos were refused, and why.") + " " if has_refusals else ""
    if has_jobs:
        return refusals + tr("Wait for lastJobId with get_job_status, then check every episode with list_series.")
    return refusals + tr("The accepted episodes lack nothing, so there is no job.")


def _effect_json(effect: EpisodeEffect, most_ids: int) -> Item:
    ids = sorted({line.id for line in effect.lines})
    return {
        "projectId": effect.project_id,
        "historyEntryId": effect.history_entry_id,
        "lineCounts": dict(Counter(line.reason for line in effect.lines)),
        "segmentIds": ids[:most_ids],
        **({"truncated": True} if len(ids) > most_ids else {}),
    }


def _video_json(video: QueuedVideo) -> Item:
    if video.error:
        return {"file": video.path.name, "error": {"code": video.error.code.value, "message": video.error.message}}
    return {"projectId": video.project_id, "jobId": video.job_id, "fromSubtitles": bool(video.subtitles)}
