"""How a series learns its people's voices.

An episode keeps the voiceprints of all its speech, and a person's voice sample is worked out from those that lie under
their lines. So whatever changes who speaks a line teaches the series, and undoing it unteaches. That is done here, for
the episodes that have changed, just before the samples are needed.
"""

from core.model.project import Project
from core.model.series import Series, VoiceSample
from core.store.projects import Projects
from core.store.series import HeardEpisode, SeriesStore

Spans = list[tuple[int, int]]


def recording_of(project: Project) -> str:
    """What an episode's samples are kept under. An upgraded project has no digest until its file is next found."""
    return project.settings.source.digest or project.id


def voice_samples(store: SeriesStore, projects: Projects, series_id: str) -> list[VoiceSample]:
    """The series' samples, brought up to date. Call it inside a transaction."""
    for project_id in store.unlearnt(series_id):
        project, heard = projects.get(project_id), store.heard(project_id)
        # Once the source is replaced, the lines no longer say who spoke when in the file that was heard.
        if heard and heard.recording == recording_of(project):
            store.keep_samples(series_id, _samples(project, store.get(series_id), heard), heard.recording)
        store.mark_learnt(project.id, project.revision)
    return store.samples(series_id)


def learn(store: SeriesStore, projects: Projects, project: Project, series_id: str, voiceprints: bytes | None) -> None:
    """Keep what was heard in an episode, in place of what was heard in it before. It is None if there is no sound."""
    if voiceprints and (before := store.recording(project.id)):
        store.keep_samples(series_id, [], before)
    store.keep_heard(project.id, recording_of(project), voiceprints)
    voice_samples(store, projects, series_id)


def without_lost_guests(store: SeriesStore, projects: Projects, series: Series) -> Series:
    """The series without the guests whom no episode has any more, as after an undo. They would only block a name."""
    known = {one.member_id for one in voice_samples(store, projects, series.id)}
    known |= projects.member_ids(store.episode_ids(series.id))
    return series.without([one.id for one in series.people if one.is_guest and one.id not in known])


def release(store: SeriesStore, projects: Projects, project_id: str) -> None:
    """Take a project out of its series. The cast keeps what it has learnt, and the episode's guests are forgotten."""
    if not (series := store.of(project_id)):
        return
    voice_samples(store, projects, series.id)
    store.enrol(project_id, None)
    guests = {one.id for one in series.people if one.is_guest}
    if guests := guests.intersection(one.member_id for one in projects.get(project_id).speakers.values()):
        store.save(series.without(guests - projects.member_ids(store.episode_ids(series.id))))


def spans_by_speaker(project: Project) -> dict[int, Spans]:
    """When each speaker's lines were spoken, in time order."""
    spans: dict[int, Spans] = {}
    for line in project.transcript.values():
        spans.setdefault(line.speaker_id, []).append((line.spoken_start_ms, line.spoken_end_ms))
    return {key: sorted(own) for key, own in spans.items()}


def _samples(project: Project, series: Series, heard: HeardEpisode) -> list[VoiceSample]:
    from core.engines.transcribe.identity import TimedVoiceprints  # deferred: it loads NumPy

    stretches, spans = TimedVoiceprints.from_bytes(heard.voiceprints), spans_by_speaker(project)
    prints = (
        (speaker.member_id, stretches.voice_in(spans.get(speaker.id, [])))
        for speaker in project.speakers.values()
        if series.member(speaker.member_id)
    )
    return [VoiceSample(member_id, heard.recording, voice.to_bytes()) for member_id, voice in prints if voice]
