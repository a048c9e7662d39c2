"""The assistants' one tool for corrected scripts and for glossaries."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from core.commands.base import Context, Reply, Tool
from core.commands.corrections import Comparison, apply_corrections, compare
from core.commands.envelope import glossary_json
from core.commands.fields import FilePath
from core.commands.glossaries import WriteGlossaries, save_glossaries
from core.commands.idempotency import OnDub, once, replay
from core.commands.paging import CursorText, Item, Limit, Pager, more_advice
from core.commands.projects.settings import GlossaryItem, Phrase
from core.commands.receipts import MAX_ROWS, Receipt
from core.errors import Notice, invalid
from core.files import file_stamp
from core.media.sheets.glossaries import GlossaryFile, read_glossaries
from core.messages import tr
from core.model.corrections import Correction
from core.model.glossary import GlossaryEntry, with_entries
from core.model.limits import MAX_PHRASE_LENGTH, MAX_PHRASES
from core.model.project import Project

_SHOWN_CHARACTERS = 2000
"""Longer texts are cut in a comparison, so that any one correction fits a reply."""


class ProjectSheets(OnDub[Any]):
    """compareScript lists what a reviewer's corrected script (xlsx, csv) or subtitles at path would change: show the
    user, then importScript. editGlossary merges a sheet at path or entries, and drops the phrases in remove. Those two
    need expectedRevision and requestKey.

    The script is one that export_project wrote. An import is one undo step, and rows with setAside, such as lines
    edited since the export, give only their comments. listGlossary pages through one language's glossary, of up to
    5,000 entries. A glossary's sheet is XLSX, CSV or TSV with a column for each language, and exportGlossary writes
    one. It is all free of charge.
    """

    tool = Tool("project_sheets", "Use a sheet", destructive=True)
    exclusive = False  # Files are read before the transaction opens, so that other edits go on meanwhile.
    assistants_must_give = ()  # type: ignore[assignment]

    action: Literal["compareScript", "importScript", "listGlossary", "editGlossary", "exportGlossary"]
    path: FilePath | None = None
    entries: list[GlossaryItem] = Field(default_factory=list, max_length=MAX_PHRASES)
    remove: list[Phrase] = Field(default_factory=list, max_length=MAX_PHRASES)
    contains: Annotated[str, Field(max_length=MAX_PHRASE_LENGTH)] = ""
    """Lists only the entries with this text."""
    overwrite: bool = False
    limit: Limit = 50
    cursor: CursorText = None

    def run(self, context: Context) -> Reply[Any]:
        if self.action in ("importScript", "editGlossary"):
            self._require(expectedRevision=self.expected_revision >= 0, requestKey=bool(self.request_key))
            if earlier := replay(context, self.request_key, self.inputs(), Receipt):
                return earlier  # The file may have gone since.
        actions: dict[str, Callable[[Context, Project], Reply[Any]]] = {
            "compareScript": self._compare_script,
            "importScript": self._import_script,
            "listGlossary": self._list_glossary,
            "editGlossary": self._edit_glossary,
            "exportGlossary": self._export_glossary,
        }
        return actions[self.action](context, self.project(context))

    def _require(self, **given: bool) -> None:
        for field in (field for field, is_given in given.items() if not is_given):
            raise invalid(field, tr("{field} is required.", field=field), rule="required")

    def _script_path(self, context: Context) -> Path:
        self._require(path=bool(self.path))
        return context.library.grants.readable(self.path or "", "path")

    def _comparison(self, context: Context, project: Project) -> Comparison:
        """An assistant could have written the sheet itself, so it can't bring approvals in."""
        found = compare(context, project, self._script_path(context))
        if not (ids := tuple(one.id for one in found.corrections if one.approval)):
            return found
        message = tr("The sheet approves some lines. Only the user can bring that in, by importing it in Dubroom.")
        corrections = [replace(one, approval=None) if one.approval else one for one in found.corrections]
        warnings = (*found.warnings, Notice("approvalsNotTaken", message, ids[:MAX_ROWS]))
        return Comparison([one for one in corrections if one.changes_anything], warnings)

    def _compare_script(self, context: Context, project: Project) -> Reply[Item]:
        query = project.id, project.language, self.path, file_stamp(self._script_path(context))
        pager = Pager(self.cursor, project.revision, "corrections", *query)
        # A large sheet takes seconds to read, so its later pages come from the comparison that the first one made.
        kept, version = context.library.connections.setdefault(context.actor.connection, {}), (project.revision, query)
        known_version, found = kept.pop(Comparison, (None, None))
        if not (self.cursor and known_version == version):
            found = self._comparison(context, project)
        page, cursor = pager.page(enumerate(map(_described, found.corrections[pager.start :]), pager.start), self.limit)
        if cursor:
            kept[Comparison] = version, found
        aside = Counter(one.obstacle for one in found.corrections if one.obstacle)
        data = {"corrections": page, "nextCursor": cursor, "total": len(found.corrections), "setAside": dict(aside)}
        summary = tr("Lines that differ: {count}. Set aside: {aside}.", count=data["total"], aside=aside.total())
        advice = tr("If the user agrees, call importScript with this revision.") if page else ""
        advice = more_advice(cursor) or advice or tr("There is nothing to apply.")
        return Reply(data, summary, revision=project.revision, warnings=found.warnings, next=advice)

    def _import_script(self, context: Context, project: Project) -> Reply[Receipt]:
        found = self._comparison(context, project)
        warnings = list(found.warnings)
        if ids := tuple(one.id for one in found.corrections if one.obstacle):
            message = tr("Corrections that were set aside: {count}. compareScript says why.", count=len(ids))
            warnings.append(Notice("correctionsSetAside", message, ids[:MAX_ROWS]))
        taken = [one.only_comments() if one.obstacle else one for one in found.corrections]
        return self._once(context, lambda now: apply_corrections(context, now, taken, *warnings))

    def _list_glossary(self, context: Context, project: Project) -> Reply[Item]:
        pager = Pager(self.cursor, project.revision, "glossary", project.id, project.language, self.contains)
        glossary = project.dub.glossary
        items = (
            (at, glossary_json(one))
            for at, one in enumerate(glossary[pager.start :], pager.start)
            if one.holds(self.contains)
        )
        page, cursor = pager.page(items, self.limit)
        data = {"language": project.language or None, "entries": page, "nextCursor": cursor, "total": len(glossary)}
        summary = tr("Glossary entries in this page: {count}.", count=len(page))
        advice = more_advice(cursor) or tr("To change entries, call editGlossary with this revision.")
        return Reply(data, summary, revision=project.revision, next=advice)

    def _edit_glossary(self, context: Context, project: Project) -> Reply[Receipt]:
        """A file fills all of the project's languages, unless one is named."""
        self._require(entries=bool(self.path or self.entries or self.remove))
        file = GlossaryFile({})
        if self.path:
            path = context.library.grants.readable(self.path, "path")
            languages = [project.language] if self.language else list(project.dubs)
            file = read_glossaries(path, project.settings.source_language, languages)
        glossaries = {tag: file.merged_into(dub.settings.glossary, tag) for tag, dub in project.dubs.items()}
        entries = (GlossaryEntry(one.source, one.target, one.say_as) for one in self.entries)
        glossaries[project.language] = with_entries(glossaries[project.language], entries, self.remove)
        return self._once(context, lambda now: save_glossaries(context, now, glossaries, file.warnings))

    def _export_glossary(self, context: Context, project: Project) -> Reply[Item]:
        self._require(path=bool(self.path))
        glossaries = {tag: dub.settings.glossary for tag, dub in project.dubs.items()}
        WriteGlossaries(
            path=self.path or "",
            overwrite=self.overwrite,
            source_language=project.settings.source_language,
            glossaries={project.language: project.dub.glossary} if self.language else glossaries,
        ).run(context)
        summary = tr("The glossary is saved.")
        return Reply({"path": self.path}, summary, revision=project.revision, next=tr("Tell the user where it is."))

    def _once(self, context: Context, edit: Callable[[Project], Reply[Receipt]]) -> Reply[Receipt]:
        """The revision is checked again inside the transaction."""
        return once(context, self.request_key, self.inputs(), Receipt, lambda: edit(self.project(context)))


def _described(correction: Correction) -> Item:
    item: Item = {"id": correction.id}
    for name, old, new in zip(
        ("sourceText", "targetText", "speakerName"), correction.before, correction.after, strict=True
    ):
        if old != new:
            item[name] = {"before": old[:_SHOWN_CHARACTERS], "after": new[:_SHOWN_CHARACTERS]}
    if correction.has_comments:
        item["comment"] = "\n".join(correction.comments)[:_SHOWN_CHARACTERS]
    if correction.approval is not None:
        item["approved"] = correction.approval
    return item | ({"setAside": correction.obstacle} if correction.obstacle else {})
