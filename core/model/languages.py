"""Adding, removing and switching a project's target languages."""

from dataclasses import replace

from core.errors import invalid
from core.messages import tr
from core.model.change import Change, change_to
from core.model.limits import MAX_LANGUAGES
from core.model.project import UNNAMED, DubSettings, Project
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
    if len(project.dubs) >= MAX_LANGUAGES:
        message = tr("A project has at most {maximum} languages. Remove one first.", maximum=MAX_LANGUAGES)
        raise invalid("targetLanguage", message, rule="maximum", operationIndex=None, maximum=MAX_LANGUAGES)
    rows = {row.id: row for row in blank_rows(project.transcript.values(), project.settings.source.duration_ms)}
    return change_to(project, switched, dubs={language: settings}, rows={language: rows})


def remove_language(project: Project, language: str) -> Change:
    """If it is the current language, the first of the others becomes current."""
    others = [other for other in project.dubs if other != language]
    if not others:
        message = tr("A project keeps at least one language. Add another before you remove this one.")
        raise invalid("removeLanguage", message, rule="minimum", operationIndex=None)
    current = project.settings.target_language
    settings = replace(project.settings, target_language=others[0] if current == language else current)
    return change_to(project, settings, dubs={language: None}, rows={language: dict.fromkeys(project.transcript)})
