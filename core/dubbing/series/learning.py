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


def voice_samples(store: SeriesStore, projects: Projects, series_id: str) -> list[VoiceSample]:
    """The series' samples, brought up to date. Call it inside a transaction."""
    for project_id in store.unlearnt(series_id):
        if heard := store.heard(project_id):
            project = projects.get(project_id)
            store.keep_samples(series_id, _samples(project, store.get(series_id), heard), heard.recording)
            store.mark_learnt(project.id, project.revision)
    return store.samples(series_id)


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
    from core.engines.transcribe.identity import Stretches  # deferred: it loads NumPy

    stretches, spans = Stretches.from_bytes(heard.voiceprints), spans_by_speaker(project)
    prints = (
        (speaker.member_id, stretches.voice_in(spans.get(speaker.id, [])))
        for speaker in project.speakers.values()
        if series.member(speaker.member_id)
    )
    return [VoiceSample(member_id, heard.recording, voice.to_bytes()) for member_id, voice in prints if voice]
