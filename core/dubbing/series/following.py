"""How an episode follows a change to its series.

It is a three-way merge. An episode takes each value in which it agreed with the series before, and keeps each one in
which it differed. Joining a series is a change from an empty one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace

from core.dubbing.casting import InstalledVoices, settings_for_a_new_language, with_voices
from core.dubbing.series.parts import followed_part, members_in, with_the_casts_voices
from core.engines.models import catalog
from core.errors import invalid
from core.messages import tr
from core.model.change import Change, change_to, combined
from core.model.defaults import Defaults
from core.model.glossary import Glossary, GlossaryEntry, folded, phrase_pattern, with_entries, wordings_of
from core.model.languages import outdated_by_source_language, switch_language
from core.model.limits import MAX_NOTES_LENGTH, MAX_TERMS
from core.model.project import UNNAMED, DubSettings, Project, ProjectSettings, Source, Speaker
from core.model.segment import DubRow, Segment, SegmentId, SpeakerId
from core.model.series import Series, SeriesId

NO_SERIES = Series(SeriesId(""), "")
USUAL_SETTINGS = ProjectSettings("", Source("", 0), UNNAMED, audio_mode="auto")
"""What a new project has where no default says otherwise."""


@dataclass(frozen=True, slots=True)
class SeriesChange:
    old: Series
    new: Series
    underneath: Defaults
    """The app's defaults."""
    installed: InstalledVoices

    def of(self, project: Project) -> Change:
        """What it does to one episode. A language that the series drops stays, with all the work in it."""
        added = [language for language in self.new.languages if language not in self.old.languages]
        change = self.apart_from_languages(project)
        return combined(project, [change, self.adding(change.apply(project), added)])

    def apart_from_languages(self, project: Project) -> Change:
        settings = self._settings(project.settings)
        outdated = outdated_by_source_language(project, settings.source_language)
        first = change_to(project, settings, speakers=self._names(project), rows=outdated)
        after = first.apply(project)
        return combined(project, [first, self._in_languages(after, after.languages)])

    def adding(self, project: Project, languages: Iterable[str]) -> Change:
        """Give an episode those of these languages that it lacks, as the series has them. The current one stays."""
        steps, state = list[Change](), project
        for language in (language for language in languages if language not in project.dubs):
            steps.append(switch_language(state, language, settings_for_a_new_language(state)))
            current, state = state.settings.target_language or language, steps[-1].apply(state)
            steps.append(change_to(state, replace(state.settings, target_language=current)))
            state = steps[-1].apply(state)
        if not steps:
            return Change()
        added = [language for language in state.languages if language not in project.dubs]
        steps.append(replace(self, old=NO_SERIES)._in_languages(state, added))
        change = with_the_casts_voices(project, combined(project, steps), self.new, self.installed)
        return with_voices(project, change, self.installed)

    def rewording(self, project: Project) -> Callable[[Segment], bool]:
        """Whether a line has a phrase whose wording changes, and a translation that doesn't agree with the change.

        `project` is the episode as it was, seen in one language.
        """
        before = wordings_of(project.settings.terms, project.dub.glossary)
        after = wordings_of(self._terms(project.settings.terms), self._glossary(project))
        changed = {phrase for phrase in before | after if before.get(phrase) != after.get(phrase)}
        # Every phrase is looked for, since a longer one that stays hides a shorter one inside it.
        pattern = phrase_pattern(tuple(before | after) if changed else ())

        def disagrees(phrase: str, translation: str) -> bool:
            return after[phrase] not in translation if phrase in after else before[phrase] in translation

        def is_reworded(segment: Segment) -> bool:
            phrases = changed.intersection(map(folded, pattern.findall(segment.source_text)))
            return bool(segment.target_text) and any(disagrees(one, segment.target_text.casefold()) for one in phrases)

        return is_reworded

    def _in_languages(self, project: Project, languages: list[str]) -> Change:
        dubs = {language: self._dub(project.in_language(language)) for language in languages}
        return change_to(project, dubs=dubs)

    def _settings(self, own: ProjectSettings) -> ProjectSettings:
        old, new = (one.defaults.over(self.underneath).applied_to(USUAL_SETTINGS) for one in (self.old, self.new))
        names = [one.name for one in fields(Defaults) if one.name != "translator"]
        values = {name: getattr(new, name) for name in names if getattr(own, name) == getattr(old, name)}
        # An episode's lines are in a language, whether or not the series still names one.
        values["source_language"] = values.get("source_language") or own.source_language
        return replace(own, notes=self._notes(own.notes), terms=self._terms(own.terms), **values)

    def _notes(self, own: str) -> str:
        """What an episode has added to the series' notes stays. If it has rewritten them, they stay as they are."""
        old, new = self.old.notes, self.new.notes
        if old:
            notes = own.replace(old, new, 1).strip("\n") if old != new else own
        else:
            notes = own if new in own else "\n\n".join(filter(None, [new, own]))
        if len(notes) > MAX_NOTES_LENGTH:
            message = tr(
                "With an episode's own notes, these would have over {maximum} characters. Shorten them.",
                maximum=MAX_NOTES_LENGTH,
            )
            raise invalid("notes", message, maximum=MAX_NOTES_LENGTH)
        return notes

    def _terms(self, own: tuple[str, ...]) -> tuple[str, ...]:
        old, new = set(self.old.terms), set(self.new.terms)
        kept = (term for term in own if term in new or term not in old)
        terms = tuple(dict.fromkeys((*kept, *(term for term in self.new.terms if term not in old))))
        if len(terms) > MAX_TERMS:
            message = tr(
                "With an episode's own terms, there would be over {maximum}. Leave some out.", maximum=MAX_TERMS
            )
            raise invalid("terms", message, maximum=MAX_TERMS)
        return terms

    def _names(self, project: Project) -> dict[SpeakerId, Speaker]:
        """A speaker doesn't take a name that another of the episode's speakers goes on having."""
        renamed = {
            speaker.id: replace(speaker, name=member.name)
            for speaker, member in members_in(project, self.new)
            if (was := self.old.member(member.id)) and was.name == speaker.name != member.name
        }
        while True:
            staying = {one.name for one in project.speakers.values() if one.id not in renamed}
            if (free := {key: one for key, one in renamed.items() if one.name not in staying}) == renamed:
                return renamed
            renamed = free

    def _dub(self, project: Project) -> DubSettings:
        """A speaker who has an approved line keeps their voice."""
        dub, language = project.dub, project.language
        signed_off = {
            project.transcript[row.id].speaker_id for row in project.dubs[language].rows.ordered if row.approved
        }
        parts = dict(dub.parts)
        for speaker, member in members_in(project, self.new):
            if speaker.id in signed_off and dub.part(speaker.id).voice:
                continue
            old = was.parts.get(language) if (was := self.old.member(member.id)) else None
            if (new := member.parts.get(language)) and new != old:
                parts[speaker.id] = followed_part(dub.part(speaker.id), old, new)
        old_translator, new_translator = (
            default_translator(one.defaults.over(self.underneath), project.settings.source_language, language)
            for one in (self.old, self.new)
        )
        follows = dub.translator == old_translator or (self.old is NO_SERIES and not dub.translator)
        translator = new_translator if follows else dub.translator
        return replace(dub, translator=translator, glossary=self._glossary(project), parts=parts)

    def _glossary(self, project: Project) -> Glossary:
        own, old, new = (
            _by_phrase(glossary)
            for glossary in (
                project.dub.glossary,
                self.old.glossaries.get(project.language, ()),
                self.new.glossaries.get(project.language, ()),
            )
        )
        followed = [key for key in old | new if own.get(key) == old.get(key) != new.get(key)]
        entries, dropped = [new[key] for key in followed if key in new], [key for key in followed if key not in new]
        return with_entries(project.dub.glossary, entries, dropped)


def with_outdated_wordings(project: Project, change: Change, following: SeriesChange) -> Change:
    """`change`, with each engine's translation outdated that disagrees with a new wording, so that Dub redoes it.

    A translation that somebody wrote or approved stays, and review flags it if it misses the glossary.
    """
    rows: dict[str, dict[SegmentId, DubRow]] = {}
    after = change.apply(project)
    for seen in map(project.in_language, project.languages):
        if (seen.settings.terms, seen.dub.glossary) != (
            after.settings.terms,
            after.dubs[seen.language].settings.glossary,
        ):
            open_lines = (one for one in seen.segments if one.author == "engine" and not one.approved)
            reworded = filter(following.rewording(seen), open_lines)
            rows[seen.language] = {one.id: one.row._replace(translated_from="") for one in reworded}
    return combined(project, [change, change_to(after, rows=rows)])


def default_translator(defaults: Defaults, source: str, target: str) -> str:
    """A model of the catalog is the default only for the languages that it translates."""
    translator = defaults.translator or ""
    model = catalog.find_model(translator)
    return "" if model and model not in catalog.translators_into(target, source) else translator


def _by_phrase(glossary: Glossary) -> dict[str, GlossaryEntry]:
    return {entry.source.lower(): entry for entry in glossary}
