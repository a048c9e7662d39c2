"""What renaming a speaker in one episode says about who they are.

| The new name | The speaker |
|---|---|
| Is another person's of the series | Is that person, and gets their voice |
| Is new, and they had a default name or were heard nowhere else | Is the same person, so the series renames them |
| Is new, and they were taken for someone who is known from other episodes | Is a new guest |
| Is a default one that nobody has | Is a new guest |

A speaker who is added is a new guest too, unless they come with a voice, which is how one person gets a second speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.dubbing.casting import InstalledVoices
from core.dubbing.series.parts import members_in, with_the_casts_voices
from core.errors import Notice
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.project import Project, Speaker
from core.model.segment import SpeakerId
from core.model.series import CastMember, Series, VoiceSample, new_member
from core.model.transcript import is_default_name


@dataclass(slots=True)
class Corrections:
    series: Series
    """The series, which is replaced by a new value as each name is followed."""
    samples: Sequence[VoiceSample]
    recording: str
    """The digest under which this episode's samples are kept."""
    notices: list[Notice] = field(default_factory=list)
    """What the corrections did beyond a name in this episode."""

    def following(self, project: Project, change: Change, installed: InstalledVoices) -> Change:
        """`change`, with each speaker whom it names linked to the person whom the name stands for."""
        after, known = change.apply(project), self.series
        named = [new for old, new in change.speakers.values() if new and not (old and old.name == new.name)]
        speakers = dict(after.speakers)
        for speaker in named:
            has_voice = any(dub.settings.part(speaker.id).voice_chosen for dub in after.dubs.values())
            is_newcomer = speaker.id not in project.speakers and not has_voice
            speakers[speaker.id] = replace(speaker, member_id=self._person_for(speaker, speakers, is_newcomer))
        claimed = {speakers[one.id].member_id: one.id for one in named}
        for speaker in speakers.values():
            if speaker.member_id and claimed.get(speaker.member_id, speaker.id) != speaker.id:
                speakers[speaker.id] = replace(speaker, member_id="")
        moved = {one.id for one in named if speakers[one.id].member_id != one.member_id}
        mistaken = moved & _with_the_series_voice(project, known)
        linked = combined(project, [change, change_to(after, speakers=speakers)])
        return with_the_casts_voices(project, linked, self.series, installed, mistaken) if named else linked

    def _person_for(self, speaker: Speaker, speakers: dict[SpeakerId, Speaker], is_newcomer: bool) -> str:
        own, bearer = self.series.member(speaker.member_id), self.series.member_named(speaker.name)
        other = next((one for one in speakers.values() if bearer and one.member_id == bearer.id), None)
        if bearer and other and other.id != speaker.id and self._gives_back(other, bearer):
            self.series = self.series.with_member(replace(bearer, name=other.name))
            bearer = None
        if own and bearer and own != bearer and is_default_name(own.name) and not self._recordings(bearer):
            # The cast was written down before anyone was heard, and now this person's voice is known.
            own = replace(own, parts=own.parts | bearer.parts, is_guest=bearer.is_guest)
            self.series, bearer = self.series.without([bearer.id]), None
        if bearer:
            return bearer.id
        is_named = not is_default_name(speaker.name)
        if own and is_named and (is_default_name(own.name) or self._recordings(own) <= {self.recording}):
            person = replace(own, name=speaker.name)
        elif own or is_newcomer:
            person = new_member(speaker.name, is_guest=True)
            if own and is_named:
                self.notices.append(_new_guest_notice(speaker.name, own.name))
        else:
            return ""
        self.series = self.series.with_member(person)
        return person.id

    def _gives_back(self, speaker: Speaker, member: CastMember) -> bool:
        """Whether naming this speaker was undone in the episode, which frees the name for the right one."""
        return (
            is_default_name(speaker.name) and speaker.name != member.name and not self.series.member_named(speaker.name)
        )

    def _recordings(self, member: CastMember) -> set[str]:
        return {sample.recording for sample in self.samples if sample.member_id == member.id}


def _new_guest_notice(name: str, member: str) -> Notice:
    message = tr(
        "{name} is now a guest, and no longer {member}. To rename {member} in every episode instead, undo this and "
        "rename them in the series.",
        name=name,
        member=member,
    )
    return Notice("speakerLeftCast", message)


def _with_the_series_voice(project: Project, series: Series) -> set[SpeakerId]:
    """The speakers who have no voice of the episode's own, in any language."""

    def is_own(speaker: Speaker, member: CastMember, language: str) -> bool:
        own, theirs = project.dubs[language].settings.part(speaker.id), member.parts.get(language)
        return own.voice_chosen and not (theirs and theirs.voice == own.voice)

    pairs = members_in(project, series)
    return {one.id for one, member in pairs if not any(is_own(one, member, tag) for tag in project.languages)}
