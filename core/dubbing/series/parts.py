"""A cast member's voice, shift and speed, which are the same in every episode that doesn't choose its own."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from core.dubbing.casting import InstalledVoices, cast, with_shifts
from core.engines.models.catalog import is_basic_voice
from core.engines.voice.matching import person_of
from core.errors import Notice
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.project import DubSettings, Part, Project, Speaker
from core.model.segment import SpeakerId
from core.model.series import CastMember, Series


def members_in(project: Project, series: Series) -> Iterator[tuple[Speaker, CastMember]]:
    people = {one.id: one for one in series.people}
    return ((one, people[one.member_id]) for one in project.speakers.values() if one.member_id in people)


def followed_part(own: Part, old: Part | None, new: Part) -> Part:
    """An episode's part after the series' has gone from `old` to `new`. What differs from `old` is the episode's own.

    With no `old`, only what somebody chose is the episode's own.
    """
    was = old or Part()
    if own.speed == was.speed:
        own = replace(own, speed=new.speed)
    keeps_shift = own.shift_chosen and own.pitch_shift != was.pitch_shift
    if not was.voice or own.provisional:
        keeps_voice = own.voice_chosen and own.voice != new.voice
    elif own.voice != was.voice:
        # Nobody chose the robotic voice of an early episode, which the series has since replaced with a natural one.
        keeps_voice, keeps_shift = own.voice_chosen or new.voice == was.voice, False
    else:
        keeps_voice = False
    if keeps_voice:
        return own
    if new.voice:
        own = replace(own, voice=new.voice, voice_chosen=own.voice_chosen or new.voice_chosen, provisional=False)
    if (new.voice or new.shift_chosen) and not keeps_shift:
        own = replace(own, pitch_shift=new.pitch_shift, shift_chosen=True)
    return own


def with_cast_parts(
    project: Project, series: Series, installed: InstalledVoices, mistaken: Collection[SpeakerId] = ()
) -> DubSettings:
    """The dub with the series' part for each speaker whose own is still open, and the others kept apart from the cast.

    The speakers in `mistaken` have the voice of someone whom they were taken for, so it is not theirs to keep. If
    it was a cast member's and they have none of their own, they are left with no voice, for the caller to cast.
    """
    dub, language = project.dub, project.language
    parts, present, settled = dict(dub.parts), set(), set()
    of_the_cast = {one.parts[language].voice for one in series.cast if language in one.parts}
    for speaker, member in members_in(project, series):
        present.add(member.id)
        own, theirs = Part() if speaker.id in mistaken else dub.part(speaker.id), member.parts.get(language)
        if speaker.id in mistaken and dub.part(speaker.id).voice in of_the_cast:
            parts[speaker.id] = own
        is_open = not own.voice or own.provisional or (theirs and own.voice == theirs.voice and not own.shift_chosen)
        if theirs and is_open and (theirs.voice or own.voice):
            parts[speaker.id] = followed_part(own, None, theirs)
            settled |= {speaker.id} if theirs.voice else set()
    absent = (one.parts.get(language) for one in series.cast if one.id not in present)
    wanted = replace(dub, parts=parts, reserved=tuple(part for part in absent if part and part.voice))
    if wanted == dub:
        return dub
    taken = {person_of(part.voice) for part in (*wanted.reserved, *(parts[key] for key in settled))}
    sharing = [key for key, part in parts.items() if key not in settled and person_of(part.voice) in taken]
    seen = change_to(project, dubs={language: wanted}).apply(project).in_language(language)
    recast = cast(seen, [project.speakers[key] for key in sharing if parts[key].provisional], installed(language))
    return with_shifts(seen, recast, sharing)


def with_the_casts_voices(
    project: Project, change: Change, series: Series, installed: InstalledVoices, mistaken: Collection[SpeakerId] = ()
) -> Change:
    """`change`, and then the cast's parts in every language."""
    after = change.apply(project)
    dubs = {tag: with_cast_parts(after.in_language(tag), series, installed, mistaken) for tag in after.languages}
    return combined(project, [change, change_to(after, dubs=dubs)])


def with_parts_learnt(project: Project, series: Series) -> tuple[DubSettings, Series]:
    """The dub and the series, once each person who had no voice in this language has the one that they got here.

    A basic voice that nobody chose gives way to a natural one, here and in the episodes that are dubbed later.
    """
    dub, language = project.dub, project.language
    for speaker, member in list(members_in(project, series)):
        own, theirs = dub.part(speaker.id), member.parts.get(language) or Part()
        is_recast = is_basic_voice(theirs.voice) and not theirs.voice_chosen and own.provisional
        is_better = is_recast and not is_basic_voice(own.voice)
        if is_recast and not is_better:  # Casting looked for a natural voice, and found only another basic one.
            own = followed_part(own, None, theirs)
            dub = replace(dub, parts=dub.parts | {speaker.id: own})
        if is_better:
            dub = replace(dub, parts=dub.parts | {speaker.id: replace(own, shift_chosen=False)})
            dub = with_shifts(project, dub, [speaker.id])
        if own.voice and (is_better or not theirs.voice):
            theirs = replace(dub.part(speaker.id), speed=theirs.speed, provisional=False, shift_chosen=True)
            series = series.with_member(replace(member, parts=member.parts | {language: theirs}))
        if own.voice and own.voice == theirs.voice:
            settled = replace(dub.part(speaker.id), provisional=False, shift_chosen=True)
            dub = replace(dub, parts=dub.parts | {speaker.id: settled})
    return dub, series


def stand_in_notices(project: Project, series: Series) -> Iterator[Notice]:
    """A warning for each person whom casting gave another voice than the series has for them."""
    for speaker, member in members_in(project, series):
        own, theirs = project.dub.part(speaker.id), member.parts.get(project.language)
        if own.provisional and theirs and theirs.voice not in ("", own.voice):
            message = tr(
                "{name}'s voice in the series, {voice}, is not installed, so another stands in. Install it, and dub "
                "again.",
                name=speaker.name,
                voice=theirs.voice,
            )
            yield Notice("castVoiceMissing", message)
