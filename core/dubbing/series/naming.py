"""Giving an episode's speakers the names that its series knows them by, and making the others known to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from core.dubbing.series.learning import recording_of, spans_by_speaker
from core.engines.transcribe.identity import MeanVoiceprint, TimedVoiceprints, recognised
from core.model.approval import approved_ids
from core.model.change import Change, change_to
from core.model.project import Project, Speaker
from core.model.segment import SpeakerId
from core.model.series import CastMember, Series, VoiceSample, new_member
from core.model.transcript import is_default_name

_LEAST_FOUNDER_SECONDS = 3


def named_speakers(
    project: Project, series: Series, samples: Sequence[VoiceSample], stretches: TimedVoiceprints | None
) -> tuple[Change, Series]:
    """The change that names the speakers, and the series with its new people. `stretches` is None with no sound.

    A name that subtitles or a person gave stays, and counts for more than the voice. While nobody in the cast is known
    by voice, new speakers join the cast. After that they are guests, until they return or somebody adds them.
    """
    spans, known = spans_by_speaker(project), dict[str, list[MeanVoiceprint]]()
    for sample in samples:
        known.setdefault(sample.member_id, []).append(MeanVoiceprint.from_bytes(sample.voiceprint))
    unknown = [one for one in project.speakers.values() if one.id in spans and not series.member(one.member_id)]
    voices = {one.id: voice for one in unknown if stretches and (voice := stretches.voice_in(spans[one.id]))}
    people, heirs = _identified(project, series, unknown, voices, known)
    is_founding = not any(one.id in known for one in series.cast)
    elsewhere = {one.member_id for one in samples if one.recording != recording_of(project)}
    speakers: dict[SpeakerId, Speaker | None] = dict.fromkeys(heirs)
    staying = {one.name for one in project.speakers.values() if not (one in unknown and is_default_name(one.name))}
    for speaker in (one for one in unknown if one.id not in heirs):
        own_name = "" if is_default_name(speaker.name) else speaker.name
        if member := people.get(speaker.id):
            is_unnamed = own_name and is_default_name(member.name) and not series.member_named(own_name)
            name, is_guest = own_name if is_unnamed else member.name, member.is_guest and member.id not in elsewhere
            member = replace(member, name=name, is_guest=is_guest)
        else:
            is_founder = is_founding and speaker.id in voices and voices[speaker.id].seconds >= _LEAST_FOUNDER_SECONDS
            is_free = own_name and not series.member_named(own_name)
            member = new_member(own_name if is_free else _free_name(series, staying), is_guest=not is_founder)
        series = series.with_member(member)
        name = own_name or (_free_name(series, staying) if member.name in staying else member.name)
        staying.add(name)
        speakers[speaker.id] = replace(speaker, name=name, member_id=member.id)
    moved = (line for line in project.transcript.values() if line.speaker_id in heirs)
    dubs = {
        tag: replace(dub.settings, parts={key: part for key, part in dub.settings.parts.items() if key not in heirs})
        for tag, dub in project.dubs.items()
    }
    lines = {line.id: line._replace(speaker_id=heirs[line.speaker_id]) for line in moved}
    return change_to(project, speakers=speakers, lines=lines, dubs=dubs), series


def _identified(
    project: Project,
    series: Series,
    unknown: Sequence[Speaker],
    voices: Mapping[SpeakerId, MeanVoiceprint],
    known: Mapping[str, Sequence[MeanVoiceprint]],
) -> tuple[dict[SpeakerId, CastMember], dict[SpeakerId, SpeakerId]]:
    """Who each speaker is, and for each who is only a part of another, as under music, that other speaker."""
    bearers = {one.member_id: one.id for one in project.speakers.values() if series.member(one.member_id)}
    people, heirs = {}, {}
    for speaker in (one for one in unknown if not is_default_name(one.name)):
        if (member := series.member_named(speaker.name)) and bearers.setdefault(member.id, speaker.id) == speaker.id:
            people[speaker.id] = member
    # One person may be known twice, as when an episode took them for two speakers. Their named record comes first.
    ranked = sorted(series.people, key=lambda one: (one.is_guest, is_default_name(one.name)))
    known = {one.id: known[one.id] for one in ranked if one.id in known}
    doubles = {one.id for one in ranked if one.is_guest or is_default_name(one.name)}
    matches = {
        key: match
        for key, voice in voices.items()
        if key not in people and (match := recognised(voice, known, doubles))
    }
    fixed = {project.transcript[key].speaker_id for key in approved_ids(project)}
    # Named speakers come first, so that an unnamed part of one joins them, and not the other way round.
    for key in sorted(matches, key=lambda key: (is_default_name(project.speakers[key].name), -matches[key][1])):
        member_id = matches[key][0]
        if bearers.setdefault(member_id, key) == key and (member := series.member(member_id)):
            people[key] = member
        elif is_default_name(project.speakers[key].name) and key not in fixed and not project.settings.speaker_count:
            heirs[key] = bearers[member_id]
    return people, heirs


def _free_name(series: Series, taken: set[str]) -> str:
    return next(name for name in series.free_names() if name not in taken)
