"""Edits to a project's value, with no library."""

from core.model.edits import SegmentDraft


def edited(project, *operations, language=None, author="person", cutter=None):
    """Each operation is the name of a `SegmentDraft` method, and then its arguments."""
    draft = SegmentDraft(project.in_language(language or project.language), author, cutter)
    for draft.operation, (name, *arguments) in enumerate(operations):
        getattr(draft, name)(*arguments)
    return draft.finish().apply(project)
