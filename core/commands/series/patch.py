"""The changes that can be made to a series."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from core.commands.base import Data
from core.commands.defaults import DefaultsChoice
from core.commands.fields import EXPLAINED, EngineId, Language, Name, ProjectName, Speed
from core.commands.projects.settings import GlossaryItem, Phrase, glossary_entries
from core.engines.engine import VOICE, Engines
from core.engines.models import catalog
from core.engines.voice.matching import person_of
from core.engines.voice.shifts import spaced_shifts
from core.errors import DubroomError, invalid
from core.languages import normalise_language
from core.messages import tr
from core.model.glossary import with_entries
from core.model.limits import MAX_LANGUAGES, MAX_NOTES_LENGTH, MAX_PHRASES, MAX_PITCH_SHIFT, MAX_TERMS
from core.model.project import Part
from core.model.series import MAX_CAST, CastMember, Series, new_member


class GlossaryChange(Data):
    language: Language
    entries: Annotated[list[GlossaryItem], EXPLAINED] = Field(default_factory=list, max_length=MAX_PHRASES)
    """Each is added, or replaces the one with its source."""
    remove: list[Phrase] = Field(default_factory=list, max_length=MAX_PHRASES)
    """Source phrases."""
    clear: Annotated[bool, EXPLAINED] = False
    """Remove every other entry."""

    def applied_to(self, series: Series) -> Series:
        language = normalise_language(self.language)
        entries = glossary_entries(self.entries, "glossaries")
        glossary = with_entries(() if self.clear else series.glossaries.get(language, ()), entries, self.remove)
        glossaries = {tag: one for tag, one in (series.glossaries | {language: glossary}).items() if one}
        return replace(series, glossaries=glossaries)


class CastChange(Data):
    """A guest's name adds them to the cast. A new name adds someone whose voice is learnt once a speaker gets it."""

    name: Name
    new_name: Name | None = None
    remove: bool = False
    """Forgets their voice. The episodes keep their speakers."""
    language: Language | None = None
    """Needed with voice, speed or pitchShift."""
    voice: Annotated[EngineId, Field(min_length=1)] | None = None
    speed: Speed | None = None
    pitch_shift: Annotated[float, Field(ge=-MAX_PITCH_SHIFT, le=MAX_PITCH_SHIFT)] | None = None

    def applied_to(self, series: Series, member: CastMember, engines: Engines) -> Series:
        if self.remove:
            return series.without([member.id])
        member = replace(member, name=self.new_name or member.name, is_guest=False)
        if (self.voice, self.speed, self.pitch_shift) != (None, None, None):
            if not self.language:
                raise invalid("language", tr("{field} is required.", field="language"), rule="required")
            engines.check_known(VOICE, self.voice)
            language = normalise_language(self.language)
            member = replace(member, parts=member.parts | {language: self._part(series, member, language)})
        if member.id not in {one.id for one in series.cast} and len(series.cast) >= MAX_CAST:
            message = tr("A cast has at most {maximum} members. Remove one first.", maximum=MAX_CAST)
            raise invalid("cast", message, maximum=MAX_CAST)
        return series.with_member(member)

    def _part(self, series: Series, member: CastMember, language: str) -> Part:
        """A new voice is shifted only to stay apart from another cast member who has it."""
        part = member.parts.get(language) or Part()
        if self.voice and self.voice != part.voice:
            others = (one.parts.get(language) for one in series.cast if one.id != member.id)
            taken = [one.pitch_shift for one in others if one and person_of(one.voice) == person_of(self.voice)]
            (shift,) = spaced_shifts([0.0], taken if catalog.find_model(self.voice) else [])
            part = replace(part, voice=self.voice, pitch_shift=shift, shift_chosen=True)
        if self.pitch_shift is not None:
            part = replace(part, pitch_shift=round(self.pitch_shift, 2) + 0.0, shift_chosen=True)
        return replace(part, speed=self.speed or part.speed, voice_chosen=part.voice_chosen or bool(self.voice))


class SeriesPatch(Data):
    """Only the fields that are given change."""

    name: ProjectName | None = None
    languages: Annotated[list[Language], Field(max_length=MAX_LANGUAGES)] | None = None
    """Replaces the list. Episodes gain the new ones, untranslated, and lose none."""
    notes: Annotated[str, Field(max_length=MAX_NOTES_LENGTH)] | None = None
    terms: Annotated[list[Phrase], Field(max_length=MAX_TERMS)] | None = None
    """Names to leave untranslated. Replaces the list."""
    glossaries: list[GlossaryChange] = Field(default_factory=list, max_length=MAX_LANGUAGES)
    cast: Annotated[list[CastChange], EXPLAINED] = Field(default_factory=list, max_length=10 * MAX_CAST)
    """A guest's name, or a new one, joins the cast. voice, speed and pitchShift need a language.

    Names refer to the cast as it was.
    """
    defaults: DefaultsChoice | None = None

    def applied_to(self, series: Series, engines: Engines) -> Series:
        """The series at its next revision, or as it is if nothing changes."""
        values: dict[str, Any] = {"name": self.name, "notes": self.notes}
        if self.languages is not None:
            values["languages"] = tuple(dict.fromkeys(normalise_language(one, "languages") for one in self.languages))
        if self.terms is not None:
            values["terms"] = tuple(dict.fromkeys(self.terms))
        if self.defaults:
            values["defaults"] = self.defaults.checked(engines)
        new = replace(series, **{name: value for name, value in values.items() if value is not None})
        for glossary in self.glossaries:
            new = glossary.applied_to(new)
        new = self._with_cast(new, engines)
        return series if new == series else replace(new, revision=series.revision + 1)

    def _with_cast(self, series: Series, engines: Engines) -> Series:
        ids = {one.name.casefold(): one.id for one in series.people}
        for index, change in enumerate(self.cast):
            try:
                member = series.member(ids.get(change.name.casefold(), ""))
                if not member and (change.remove or change.new_name or change.name.casefold() in ids):
                    raise invalid(
                        "name", tr("Nobody in the series has that name. Read the series again."), rule="missingSpeaker"
                    )
                member = member or new_member(change.name)
                ids[change.name.casefold()] = member.id
                series = change.applied_to(series, member, engines)
            except DubroomError as error:
                error.details["operationIndex"] = index
                raise
        if len({one.name.casefold() for one in series.people}) < len(series.people):
            message = tr("Two people of the series, cast or guests, would share a name. Choose another.")
            raise invalid("newName", message, rule="duplicateName")
        return series
