"""Carrying a change to a series into its episodes, and telling what it does to each."""

from collections.abc import Iterator
from typing import Literal

from core.commands.base import Context, Data
from core.commands.parts import LibraryParts
from core.dubbing.series.corrections import Corrections
from core.dubbing.series.following import SeriesChange, with_outdated_wordings
from core.dubbing.series.learning import recording_of, voice_samples
from core.errors import Notice
from core.messages import tr
from core.model.approval import respecting_approvals
from core.model.change import Change, combined
from core.model.changed_settings import changed_settings
from core.model.project import Project
from core.model.series import Series

Reason = Literal["translation", "wording", "voice", "speaker", "approval"]
"""The line will be translated again; or somebody's own translation of it disagrees with a new wording; or it will need
a new recording; or its speaker has a new name; or a new pronunciation withdraws its approval."""


class AffectedLine(Data):
    id: int
    language: str
    """Empty where only its speaker's name changes, which all languages share."""
    reason: Reason
    start_ms: int
    speaker: str
    source_text: str
    target_text: str


class EpisodeEffect(Data):
    project_id: str
    name: str
    changes: list[str]
    """The settings, speakers and languages that change, as in a receipt."""
    lines: list[AffectedLine]
    history_entry_id: int | None = None
    """None in a preview."""


def series_change(library: LibraryParts, old: Series, new: Series) -> SeriesChange:
    return SeriesChange(old, new, library.settings.read().defaults, library.engines.installed_voices)


def effects_of(context: Context, old: Series, new: Series, *, apply: bool, without: str = "") -> list[EpisodeEffect]:
    """What a change to a series does to each episode that it touches, apart from the one with the id `without`.

    With `apply`, that becomes one history entry in each, so call it inside a transaction.
    """
    library, effects = context.library, []
    following = series_change(library, old, new)
    for project_id in (one for one in library.series.episode_ids(old.id) if one != without):
        project = library.projects.get(project_id)
        if change := with_outdated_wordings(project, following.of(project), following):
            after, entry_id = respecting_approvals(project, change, context.actor).apply(project), None
            if apply:
                library.leases.check(project, change, context.actor)
                label = tr("Follow the series {name}", name=new.name)
                entry_id = library.history.commit(project, change, context.actor, label)[1]
            effect = EpisodeEffect(
                project_id=project.id,
                name=project.settings.name,
                changes=changed_settings(after, change),
                lines=list(_affected_lines(library, project, after, following)),
                history_entry_id=entry_id,
            )
            effects.append(effect)
    return effects


def with_speaker_corrections(context: Context, project: Project, change: Change) -> tuple[Change, list[Notice]]:
    """An edit to an episode's speakers, with what it tells the series. Call it inside the edit's transaction."""
    library = context.library
    if not (change.speakers and (series := library.series.of(project.id))):
        return change, []
    corrections = Corrections(series, voice_samples(library.series, library.projects, series.id), recording_of(project))
    change, notices = corrections.following(project, change, library.engines.installed_voices), corrections.notices
    if corrections.series != series:
        library.series.save(corrections.series)
        if others := effects_of(context, series, corrections.series, apply=True, without=project.id):
            message = tr(
                "The name holds for the whole series. Other episodes that changed: {count}.", count=len(others)
            )
            notices.append(Notice("seriesChanged", message))
        followed = series_change(library, series, corrections.series).of(change.apply(project))
        change = combined(project, [change, followed])
    return change, notices


def _affected_lines(
    library: LibraryParts, before: Project, after: Project, following: SeriesChange
) -> Iterator[AffectedLine]:
    def affected(seen: Project, segment_id: int, reason: Reason) -> Iterator[AffectedLine]:
        if segment := seen.segments.get(segment_id):
            yield AffectedLine(
                id=segment.id,
                language="" if reason == "speaker" else seen.language,
                reason=reason,
                start_ms=segment.spoken_start_ms,
                speaker=seen.speakers[segment.speaker_id].name,
                source_text=segment.source_text,
                target_text=segment.target_text,
            )

    for language in before.languages:
        old, new = before.in_language(language), after.in_language(language)
        is_reworded = following.rewording(old)
        spoken, to_speak = library.recordings.of(old).utterance, library.recordings.of(new).utterance
        for was, now in zip(old.segments, new.segments, strict=True):
            if was.approved and not now.approved:
                yield from affected(new, now.id, "approval")
            elif was.translated_from != now.translated_from:
                yield from affected(new, now.id, "translation")
            elif is_reworded(was):
                yield from affected(new, now.id, "wording")
            elif spoken(was) != to_speak(now):
                yield from affected(new, now.id, "voice")
    renamed = {key for key, speaker in before.speakers.items() if speaker.name != after.speakers[key].name}
    for segment in after.segments if renamed else ():
        if segment.speaker_id in renamed:
            yield from affected(after, segment.id, "speaker")
