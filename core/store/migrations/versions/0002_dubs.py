"""One transcript and a dub for each language, and an owner for every result and receipt.

History is replayed from its first entry to its last, and each entry is written again as a change to the new tables,
so undo and redo work across the upgrade. The replay also tells which translations a job wrote.
"""

import hashlib
import json
from collections import namedtuple
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Text

from core.fingerprint import fingerprint
from core.model.speech import speakable
from core.store import format1
from core.store.format1 import Json

revision = "0002"
down_revision = "0001"

_PROVIDERS = ("openai", "gemini", "anthropic", "deepl", "elevenlabs", "server", "server2", "server3")
# These stand for the old classes of the same names, whose `repr` they share.
GlossaryEntry = namedtuple("GlossaryEntry", "source target say_as")
TranslateRequest = namedtuple(
    "TranslateRequest", "translator source_language target_language lines notes glossary terms"
)


class _Owners:
    """Old results named no project. These are the clues that tell whose each one is."""

    def __init__(self) -> None:
        self.by_text: dict[str, str] = {}
        """Every text that a project has held."""
        self.transcribing: list[str] = []
        """The projects that a job had not finished transcribing."""
        library = Path(_select("PRAGMA database_list")[0][2]).parent
        files = (library / "providers" / "unclaimed").glob("[0-9a-f]*")
        self.late: dict[str, tuple[Path, str, str | None]] = {path.name: (path, path.name, None) for path in files}
        """The file, the new name and the owner of each answer that no job had taken, by its old name."""

    def of(self, texts: Iterable[str]) -> str | None:
        return next(filter(None, map(self.by_text.get, filter(None, texts))), None)


def upgrade() -> None:
    _create_tables()
    owners, projects = _Owners(), {}
    for project_id, settings in _select("SELECT id, settings FROM projects"):
        projects[project_id] = json.loads(settings)
        _upgrade_project(project_id, projects[project_id], owners)
    _upgrade_jobs(projects, owners)
    _upgrade_requests(projects)
    _upgrade_results(owners)
    finished = _select("SELECT path FROM outputs WHERE stamp IS NOT NULL")
    _execute("UPDATE outputs SET path = ? WHERE path = ?", [(fingerprint(path), path) for (path,) in finished])
    op.drop_table("segments")
    op.drop_table("old_results")


def _create_tables() -> None:
    def owner(**options: Any) -> Column[Any]:
        return Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), **options)

    def key(name: str) -> Column[Any]:
        return Column(name, Integer if name == "id" else Text, primary_key=True, nullable=False)

    for name, keys in (("lines", ["id"]), ("dubs", ["language"]), ("dub_rows", ["language", "id"])):
        columns = (owner(primary_key=True), *map(key, keys), Column("value", Text, nullable=False))
        op.create_table(name, *columns, sqlite_with_rowid=False)
    op.add_column("requests", Column("project_id", Text, index=True))
    op.drop_index("ix_results_key")
    op.rename_table("results", "old_results")
    op.create_table(
        "results",
        key("id"),
        owner(index=True),
        Column("source_path", Text, nullable=False),
        Column("key", Text, nullable=False, index=True),
        Column("value", LargeBinary, nullable=False),
    )


class _State:
    """A project in the old format at one moment of its history, which can be read in the new format."""

    def __init__(self, project_id: str, settings: Json) -> None:
        self.settings = settings
        self.speakers, self.segments = (
            {
                str(key): json.loads(value)
                for key, value in _select(f"SELECT id, value FROM {table} WHERE project_id = ?", project_id)
            }
            for table in ("speakers", "segments")
        )
        self.authors: dict[str, str] = {}
        self.unconfirmed: list[str] = []

    def step(self, change: Json, side: int) -> None:
        """Go to the state before the change (side 0) or after it (side 1)."""
        if change["settings"]:
            self.settings = change["settings"][side]
        for table, pairs in ((self.speakers, change["speakers"]), (self.segments, change["segments"])):
            for key, pair in pairs.items():
                if pair[side]:
                    table[key] = pair[side]
                else:
                    table.pop(key, None)

    def read(self, line_ids: Iterable[str], row_ids: Iterable[str]) -> Json:
        language = self.settings["target_language"]
        rows = {
            key: list(format1.row(self.segments[key], self.authors.get(key, "person")).values())
            for key in row_ids
            if key in self.segments
        }
        return {
            "settings": format1.shared_settings(self.settings) | {"unconfirmed_engines": self.unconfirmed},
            "speakers": {key: format1.speaker(speaker) for key, speaker in self.speakers.items()},
            "lines": {key: list(format1.line(self.segments[key]).values()) for key in line_ids if key in self.segments},
            "dubs": {language: format1.dub_settings(self.settings, self.speakers.values())},
            "rows": {language: rows},
        }


def _upgrade_project(project_id: str, settings: Json, owners: _Owners) -> None:
    state = _State(project_id, settings)
    for old_name, new_name in _names_of_late_answers(state) if owners.late else ():
        if old_name in owners.late:
            owners.late[old_name] = owners.late[old_name][0], new_name, project_id
    query = "SELECT id, actor_kind, undone_in, change FROM history WHERE project_id = ? ORDER BY id"
    entries = [
        (key, actor, bool(undone), json.loads(change)) for key, actor, undone, change in _select(query, project_id)
    ]
    halves = (half for *_, change in entries for pair in change["segments"].values() for half in pair if half)
    for segment in (*state.segments.values(), *halves):
        owners.by_text |= dict.fromkeys((segment["source_text"], segment["target_text"]), project_id)
    for _, _, undone, change in reversed(entries):
        if not undone:
            state.step(change, 0)
    came_from_a_file = not Path(state.settings["source"]["path"]).is_absolute()
    if came_from_a_file and not _select("SELECT 1 FROM jobs WHERE project_id = ? LIMIT 1", project_id):
        named = [
            state.settings["model"],
            state.settings["translator"],
            *(one["voice"] for one in state.speakers.values()),
        ]
        state.unconfirmed = sorted({engine for engine in named if engine.partition(":")[0] in _PROVIDERS})
    present = None
    for entry_id, actor, undone, change in entries:
        if undone and present is None:
            present = state.read(state.segments, state.segments)
        _execute("UPDATE history SET change = ? WHERE id = ?", [(_text(_replayed(state, change, actor)), entry_id)])
    _write_project(project_id, present or state.read(state.segments, state.segments))


def _replayed(state: _State, change: Json, actor: str) -> Json:
    """Apply an old change, and return it as a new one. A change of language moves every row to the other dub."""
    languages = {settings["target_language"] for settings in change["settings"] or ()}
    row_ids = [*state.segments, *change["segments"]] if len(languages) > 1 else change["segments"]
    before = state.read(change["segments"], row_ids)
    state.step(change, 1)
    for key, (old, new) in change["segments"].items():
        if new and not (old and all(old[name] == new[name] for name in ("target_text", "spoken_text"))):
            state.authors[key] = "engine" if actor == "job" else actor
    after = state.read(change["segments"], row_ids)
    rows = {
        language: pairs
        for language in before["rows"] | after["rows"]
        if (pairs := _pairs(before["rows"].get(language, {}), after["rows"].get(language, {})))
    }
    return {
        "settings": None if before["settings"] == after["settings"] else [before["settings"], after["settings"]],
        **{name: _pairs(before[name], after[name]) for name in ("speakers", "lines", "dubs")},
        "rows": rows,
    }


def _write_project(project_id: str, project: Json) -> None:
    ((language, dub),) = project["dubs"].items()
    _execute("UPDATE projects SET settings = ? WHERE id = ?", [(_text(project["settings"]), project_id)])
    _execute("INSERT INTO dubs VALUES (?, ?, ?)", [(project_id, language, _text(dub))])
    for table in ("speakers", "lines"):
        values = [(project_id, int(key), _text(value)) for key, value in project[table].items()]
        _execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", values)
    rows = [(project_id, language, int(key), _text(row)) for key, row in project["rows"][language].items()]
    _execute("INSERT INTO dub_rows VALUES (?, ?, ?, ?)", rows)


def _upgrade_jobs(projects: dict[str, Json], owners: _Owners) -> None:
    for job_id, project_id, value in _select("SELECT id, project_id, value FROM jobs"):
        job = json.loads(value)
        job |= {"rank": job["created_at"], "ended_at": job["created_at"] + sum(job["stage_seconds"].values())}
        if order := job["order"]:
            own = {"languages": [projects[project_id]["target_language"]]}
            export = order.pop("export")
            # An order that named its lines replaced whatever translations they had.
            again = bool(order["translate"]) and order["translate"] != "missing"
            order |= own | {"exports": [export | own] if export else [], "again": again}
            owners.transcribing += [project_id] if order["transcribe"] else []
        if job["operation"] == "audio_transcribe" and job["result"]:
            owner = owners.of(line["text"] for line in job["result"]["segments"])
            job["source_path"] = projects[owner]["source"]["path"] if owner else ""
        _execute("UPDATE jobs SET value = ? WHERE id = ?", [(_text(job), job_id)])


def _upgrade_requests(projects: dict[str, Json]) -> None:
    """The receipt of a project that was deleted keeps only its key."""
    for key, reply in _select("SELECT key, reply FROM requests"):
        project_id = json.loads(reply)[0].get("projectId")
        values = (project_id, reply if project_id in projects else "", key)
        _execute("UPDATE requests SET project_id = ?, reply = ? WHERE key = ?", [values])


def _upgrade_results(owners: _Owners) -> None:
    """Each result goes to a project that has held its text, or was waiting for it. The others get no owner."""
    old: dict[str, list[Any]] = {}
    for key, text in _select("SELECT key, value FROM old_results ORDER BY id"):
        old.setdefault(key, []).append(json.loads(text))
    rows: list[tuple[str | None, str, bytes]] = []
    for job_id, project_id in _select("SELECT id, project_id FROM jobs WHERE project_id IS NOT NULL"):
        for staged in old.pop(key := f"staged:{job_id}", ()):
            owners.by_text[staged["text"]] = project_id
            rows.append((project_id, key, _text(_staged(staged)).encode()))
    for key, values in old.items():
        if key.startswith("paid:"):
            rows.append((owners.of(values), key, values[0].encode()))
        elif key.startswith("heard:"):
            owner = owners.of(line["text"] for heard in filter(None, values) for line in heard["lines"])
            # Nothing tells whose an unfinished transcript is, so each project that is waiting for one gets a copy.
            is_awaited = owners.transcribing and not owner and None not in values
            heirs: Iterable[str | None] = set(owners.transcribing) if is_awaited else [owner]
            for heir in heirs:
                rows += [(heir, key, _text(heard).encode()) for heard in values]
    for path, name, owner in owners.late.values():
        answer = path.read_bytes()
        rows.append((owner or owners.of(_texts_in(answer)), f"answer:{name}", answer))
    _execute("INSERT INTO results (project_id, source_path, key, value) VALUES (?, '', ?, ?)", rows)


def _names_of_late_answers(state: _State) -> Iterator[tuple[str, str]]:
    """The old and the new name of each translation and recording that a provider may have sent after a cancel.

    An answer is named by a hash of its question's `repr`, which for a translation spelled out the old request's class.
    """

    def name(question: object) -> str:
        return hashlib.sha256(repr(question).encode()).hexdigest()

    @cache
    def requests(source: str) -> tuple[str, str]:
        translator, notes, terms = settings["translator"], settings["notes"], tuple(settings["terms"])
        glossary = tuple(GlossaryEntry(**one) for one in settings["glossary"])
        values = translator, source, target, (), notes, glossary, terms
        return repr(TranslateRequest(*values)), fingerprint(values)

    settings, target = state.settings, state.settings["target_language"]
    for segment in state.segments.values():
        line = segment["id"], segment["source_text"]
        old, new = requests(segment["language"] or settings["source_language"])
        yield name((old, *line)), name((new, *line))
        speaker = state.speakers[str(segment["speaker_id"])]
        words = speakable(segment["spoken_text"].strip() or segment["target_text"])
        address = "paid-" + fingerprint(words, target, "", speaker["voice"], float(speaker["speed"]), segment["take"])
        yield name(address), name(address)


def _staged(old: Json) -> Json:
    """A line that had no translator was staged as a copy that keeps its original sound. Now it is a failure."""
    before = {name: old["before"][name] for name in ("id", "source_text", "target_text", "spoken_text")}
    return before | {"language": old["language"], "text": "" if old["keep_original"] else old["text"]}


def _texts_in(answer: bytes) -> list[str]:
    """The sentences of a provider's transcript. Any other answer has none."""
    with suppress(ValueError, AttributeError):
        transcript = json.loads(answer)
        return [str(one.get("text", "")).strip() for one in (transcript, *(transcript.get("segments") or ()))]
    return []


def _pairs(before: Json, after: Json) -> Json:
    return {key: [before.get(key), after.get(key)] for key in before | after if before.get(key) != after.get(key)}


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _select(query: str, *values: object) -> list[Any]:
    return [tuple(row) for row in op.get_bind().exec_driver_sql(query, values)]


def _execute(statement: str, rows: list[Any]) -> None:
    if rows:
        op.get_bind().exec_driver_sql(statement, rows)
