"""Edits to a project's speakers. Names refer to the table as it was, so one batch can swap or chain them.

A name belongs to every language. A voice, its speed and its shift belong to the language that the project is seen in.
"""

from dataclasses import replace
from typing import Literal

from core.errors import DubroomError, invalid
from core.messages import tr
from core.model.change import Change, change_to
from core.model.limits import MAX_SPEAKERS
from core.model.project import Part, Project, Speaker
from core.model.segment import SpeakerId


class SpeakerDraft:
    def __init__(self, project: Project) -> None:
        self.operation = 0
        """The index of the operation being applied."""
        self.to_shift: set[SpeakerId] = set()
        """The speakers who have a new voice, or whose shift was left to casting."""
        self._project = project
        self._speakers: dict[SpeakerId, Speaker | None] = dict(project.speakers)
        self._parts = dict(project.dub.parts)
        self._writers: dict[tuple[SpeakerId, str], int] = {}
        self._heirs: dict[SpeakerId, SpeakerId] = {}

    def add(self, name: str, voice: str, speed: float, shift: float | Literal["auto"] | None = None) -> None:
        """A voice that is named is not shifted unasked, since the speaker may stand for another at a new speed."""
        speaker = Speaker(SpeakerId(max(self._speakers) + 1), name)
        part = Part(voice, speed, voice_chosen=bool(voice))
        self._parts[speaker.id] = part if shift is None else self._shifted(speaker, part, shift)
        self._write(speaker, "name")

    def update(
        self, name: str, voice: str | None, speed: float | None, shift: float | Literal["auto"] | None = None
    ) -> None:
        if voice is None and speed is None and shift is None:
            raise self._refusal("voice", "required", tr("Give a voice, a speed or a pitch shift."))
        speaker = self._speaker(name)
        part = self._parts.get(speaker.id) or Part()
        if voice is not None:
            self._write(speaker, "voice")
            if voice != part.voice:
                self.to_shift.add(speaker.id)
            part = replace(part, voice=voice, voice_chosen=bool(voice), provisional=False)
        if speed is not None:
            self._write(speaker, "speed")
            part = replace(part, speed=speed)
        if shift is not None:
            self._write(speaker, "shift")
            part = self._shifted(speaker, part, shift)
        self._parts[speaker.id] = part

    def rename(self, name: str, new_name: str) -> None:
        self._write(replace(self._speaker(name), name=new_name), "name")

    def remove(self, name: str, heir: str | None = None) -> None:
        """With `heir`, that speaker takes over the lines."""
        speaker = self._speaker(name)
        if heir is not None:
            self._heirs[speaker.id] = self._speaker(heir, "into").id
        elif any(line.speaker_id == speaker.id for line in self._project.transcript.values()):
            raise self._refusal("name", "speakerInUse", tr("Lines still use this speaker. Reassign them first."))
        elif speaker.heard_as:
            message = tr("Lines that are yet to be transcribed use this speaker. Merge it into another instead.")
            raise self._refusal("name", "speakerInUse", message)
        if speaker.id in self._heirs.values():
            raise self._conflict()
        self._write(speaker, "name", "voice", "speed", "shift")
        self._speakers[speaker.id] = None

    def finish(self) -> Change:
        named: dict[str, SpeakerId] = {}
        for speaker in filter(None, self._speakers.values()):
            if (other := named.setdefault(speaker.name, speaker.id)) != speaker.id:
                self.operation = max(self._writers.get((key, "name"), 0) for key in (speaker.id, other))
                raise self._refusal("name", "duplicateName", tr("Two speakers would share a name. Choose another."))
        if not 1 <= len(named) <= MAX_SPEAKERS:
            message = tr("A project has from 1 to {maximum} speakers.", maximum=MAX_SPEAKERS)
            raise invalid("speakers", message, rule="range", operationIndex=None, minimum=1, maximum=MAX_SPEAKERS)
        project, dubs = self._project, {}
        for language, dub in project.dubs.items():
            parts = self._parts if language == project.language else dub.settings.parts
            dubs[language] = replace(dub.settings, parts={key: parts[key] for key in parts if self._speakers.get(key)})
        inherited = (line for line in project.transcript.values() if line.speaker_id in self._heirs)
        lines = {line.id: line._replace(speaker_id=self._heirs[line.speaker_id]) for line in inherited}
        for gone, key in self._heirs.items():
            if heir := self._speakers[key]:  # The heir also gets the lines that are yet to be transcribed.
                self._speakers[key] = replace(heir, heard_as=heir.heard_as + project.speakers[gone].heard_as)
        return change_to(project, speakers=self._speakers, lines=lines, dubs=dubs)

    def _shifted(self, speaker: Speaker, part: Part, shift: float | Literal["auto"]) -> Part:
        if shift == "auto":
            self.to_shift.add(speaker.id)
            return replace(part, shift_chosen=False)
        # Whoever tunes a voice has heard it, so no job may replace it for a better one. Adding 0 turns -0.0 into 0.0.
        return replace(part, pitch_shift=round(shift, 2) + 0.0, shift_chosen=True, provisional=False)

    def _speaker(self, name: str, field: str = "name") -> Speaker:
        original = self._project.speaker_named(name)
        if original is None:
            raise self._refusal(field, "missingSpeaker", tr("No speaker has that name. Read the project again."))
        if speaker := self._speakers[original.id]:
            return speaker
        raise self._conflict()

    def _write(self, speaker: Speaker, *fields: str) -> None:
        for name in fields:
            if self._writers.setdefault((speaker.id, name), self.operation) != self.operation:
                raise self._conflict()
        self._speakers[speaker.id] = speaker

    def _conflict(self) -> DubroomError:
        return self._refusal("name", "conflictingWrite", tr("Two operations disagree about one speaker. Keep one."))

    def _refusal(self, field: str, rule: str, message: str) -> DubroomError:
        return invalid(field, message, rule=rule, operationIndex=self.operation)
