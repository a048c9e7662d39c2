"""Adding, removing and switching a project's target languages."""

from dataclasses import replace

from core.errors import invalid
from core.languages import same_language
from core.messages import tr
from core.model.change import Change, change_to
from core.model.limits import MAX_LANGUAGES
from core.model.project import UNNAMED, DubSettings, Project
from core.model.segment import DubRow, SegmentId
from core.model.speech import speakable
from core.model.windows import blank_rows


def switch_language(project: Project, language: str, settings: DubSettings) -> Change:
    """Make a language current. A new one starts untranslated, with `settings` and the transcript's own timing."""
    switched = replace(project.settings, target_language=language)
    if language in project.dubs:
        return change_to(project, switched)
    if unnamed := project.dubs.get(UNNAMED):
        # What was written before the project had a target language was meant for its first one.
        rows = {row.id: row for row in unnamed.rows.ordered}
        dubs = {UNNAMED: None, language: unnamed.settings}
        return change_to(project, switched, dubs=dubs, rows={UNNAMED: dict.fromkeys(rows), language: rows})
    check_language_count(len(project.dubs) + 1)
    rows = {row.id: row for row in blank_rows(project.transcript.values(), project.settings.source.duration_ms)}
    return change_to(project, switched, dubs={language: settings}, rows={language: rows})


def check_language_count(count: int) -> None:
    if count > MAX_LANGUAGES:
        message = tr("A project has at most {maximum} languages. Remove one first.", maximum=MAX_LANGUAGES)
        raise invalid("targetLanguage", message, rule="maximum", operationIndex=None, maximum=MAX_LANGUAGES)


def remove_language(project: Project, language: str) -> Change:
    """If it is the current language, the first of the others becomes current."""
    others = [other for other in project.dubs if other != language]
    if not others:
        message = tr("A project keeps at least one language. Add another before you remove this one.")
        raise invalid("removeLanguage", message, rule="minimum", operationIndex=None)
    current = project.settings.target_language
    settings = replace(project.settings, target_language=others[0] if current == language else current)
    return change_to(project, settings, dubs={language: None}, rows={language: dict.fromkeys(project.transcript)})


def outdated_by_source_language(project: Project, language: str) -> dict[str, dict[SegmentId, DubRow]]:
    """The rows that an engine translated from another language than this, each made outdated, by their dub."""
    if not language or same_language(language, project.settings.source_language):
        return {}
    ids = {line.id for line in project.transcript.values() if not line.language and speakable(line.source_text)}
    return {
        tag: {
            row.id: row._replace(translated_from="")
            for row in dub.rows.ordered
            if row.author == "engine" and not row.approved and row.id in ids
        }
        for tag, dub in project.dubs.items()
    }


def with_a_current_language(project: Project, change: Change) -> Change:
    """`change`, and a switch to another language if it removes the current one, as redoing a removal may."""
    after = change.apply(project)
    if after.settings.target_language in after.dubs:
        return change
    switched = replace(after.settings, target_language=next(iter(after.dubs)))
    return replace(change, settings=change_to(project, switched).settings)


def only_switches(change: Change) -> bool:
    """Whether the change does nothing but make another of the project's languages current."""
    if not change.settings or replace(change, settings=None):
        return False
    old, new = change.settings
    return replace(old, target_language=new.target_language) == new
