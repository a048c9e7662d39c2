"""Edits in any language, undo, redo, rollTo, jobs' results and restarts, in any order, against a list of states."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import RetranslateSegments
from core.commands.projects.history import ProjectHistory
from core.commands.projects.settings import EditProject
from core.commands.segments.editing import EditSegments
from core.commands.segments.pace import EvenOutAcceleration
from core.errors import Code, DubroomError
from core.events import Events
from core.library import Library
from core.model.history import Actor
from core.model.integrity import first_fault
from core.model.review import awaits_translator
from core.store.projects import Projects
from tests.support.media import write_wav
from tests.support.projects import add_project, record
from tests.support.takes import spoken

ASSISTANT = Actor("assistant", "test")

ids = st.integers(1, 7)
times = st.integers(0, 72).map(lambda quarter: quarter * 250)
texts = st.sampled_from(["", "One two, three.", "你好，世界", "(music)", "'; DROP TABLE segments; --"])
names = st.sampled_from(["Speaker 1", "A", "B"])
# With one language on both sides, a real translation job copies each line and needs no model.
LANGUAGES = ("en", "en-GB", "en-US", "en-AU")
languages = st.sampled_from(LANGUAGES)


def operation(name, /, **fields):
    return st.fixed_dictionaries({"op": st.just(name), **fields})


segment_operations = st.one_of(
    operation("set_text", id=ids, targetText=texts),
    operation("set_text", id=ids, sourceText=texts),
    operation("set_text", id=ids, sourceText=texts, targetText=texts),
    operation("set_text", id=ids, spokenText=texts),
    operation("confirm", ids=st.lists(ids, min_size=1, max_size=2)),
    operation("assign_speaker", id=ids, speakerName=names),
    operation("retime", id=ids, startMs=times, endMs=times, spoken=st.booleans()),
    operation("move", id=ids, deltaMs=st.integers(-1500, 1500), ripple=st.booleans(), spoken=st.booleans()),
    times.map(lambda start: {"op": "add", "startMs": start, "endMs": start + 500, "sourceText": "New."}),
    operation("delete", id=ids),
    ids.map(lambda first: {"op": "merge", "ids": [first, first + 1]}),
    ids.map(lambda line: {"op": "split", "id": line, "atMs": line * 3000 - 2000}),
    operation("new_take", id=ids),
    operation("keep_original", id=ids, keep=st.booleans()),
    operation("own_take", id=ids, action=st.sampled_from(["confirm", "remove"])),
)
speaker_operations = st.one_of(
    operation("add", name=names),
    operation("rename", name=names, newName=names),
    operation("update", name=names, speed=st.sampled_from([0.8, 1.0])),
    operation("remove", name=names),
    operation("merge", name=names, into=names),
)


class SharedHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.library = Library(self.folder / "library")
        self.library.bus.call(GrantPath(path=str(self.folder)))
        self.project_id = add_project(self.library, target_language="en", also=("en-GB",)).id
        record(self.library, self.project_id, {1: 2900, 2: 1000, 4: 4000})
        self.states, self.entry_ids, self.at = [self.state()], [0], 0
        self.keys = count()
        self.last = None

    def project(self):
        return self.library.projects.get(self.project_id)

    def state(self):
        project = self.project()
        return project.settings, project.speakers, project.transcript, project.dubs

    def send(self, command, **arguments):
        before = self.project()
        arguments |= {"projectId": self.project_id, "expectedRevision": before.revision}
        if command is not ProjectHistory:
            arguments["requestKey"] = f"key {next(self.keys)}"
        parsed = self.library.bus.parse(command, arguments)
        try:
            reply = self.library.bus.call(parsed, ASSISTANT)
        except DubroomError as error:
            assert error.code is Code.INVALID_INPUT
            assert self.project() == before
            return False
        if reply.status == "accepted":
            assert self.library.jobs.wait(reply.data.job_id, 30).state == "succeeded"
        if command is not ProjectHistory:
            self.last = parsed, reply
            changed = self.state() != self.states[self.at]
            assert self.project().revision == before.revision + changed
            if changed:
                self.at += 1
                self.states[self.at :] = [self.state()]
                self.entry_ids[self.at :] = [self.library.history.entries(self.project_id)[0].id]
        return True

    def own_language(self, choice):
        """One of the project's languages, or None for the current one."""
        choices = [None, *self.project().dubs]
        return choices[choice % len(choices)]

    @rule(operations=st.lists(segment_operations, min_size=1, max_size=3), choice=st.integers(0, 4))
    def edit_segments(self, operations, choice):
        self.send(EditSegments, operations=operations, language=self.own_language(choice))

    @rule(operation=segment_operations, choice=st.integers(0, 4))
    def edit_one_segment(self, operation, choice):
        self.edit_segments([operation], choice)

    @rule(line=ids, pause_s=st.sampled_from([0, 0.3]), choice=st.integers(0, 4), also=st.none() | segment_operations)
    def import_a_take(self, line, pause_s, choice, also):
        path = write_wav(self.folder / "take.wav", spoken(0.2, pause_s, 0.2, hz=200 + next(self.keys)))
        self.edit_segments([{"op": "own_take", "id": line, "path": str(path)}, *filter(None, [also])], choice)

    def takes(self, project):
        return {
            (tag, row.id): row.own_take for tag, dub in project.dubs.items() for row in dub.rows.ordered if row.own_take
        }

    @rule(operations=st.lists(speaker_operations, max_size=3), notes=texts, choice=st.integers(0, 4))
    def edit_project(self, operations, notes, choice):
        settings = {"notes": notes, "glossary": [{"source": "Line", "target": notes}] if notes else []}
        self.send(EditProject, speakers=operations, settings=settings, language=self.own_language(choice))

    @rule(language=languages, removed=st.none() | languages)
    def add_or_switch_language(self, language, removed):
        before = self.project()
        if self.send(EditProject, settings={"targetLanguage": language}, removeLanguage=removed):
            kept = before.dubs.keys() - {removed}
            assert self.project().dubs.keys() == (kept | {language}) - {removed}
            assert all(self.project().dubs[tag] == before.dubs[tag] for tag in kept)

    @rule(language=languages)
    def remove_language(self, language):
        before = self.project().dubs
        assert self.send(EditProject, removeLanguage=language) == (language in before and len(before) > 1)

    @rule(choice=st.integers(0, 4))
    def even_out(self, choice):
        self.send(EvenOutAcceleration, language=self.own_language(choice))

    @rule(selection=st.sampled_from(["all", "missing"]), choice=st.integers(0, 4))
    def translate(self, selection, choice):
        before = self.project()
        language = self.own_language(choice) or before.language
        assert self.send(RetranslateSegments, language=language, **{selection: True})
        after = self.project()
        assert self.takes(after) == self.takes(before)
        assert not any(map(awaits_translator, after.in_language(language).segments))
        assert all(after.dubs[tag] == before.dubs[tag] for tag in before.dubs.keys() - {language})

    @rule()
    def undo(self):
        self.send(ProjectHistory, action="undo")
        self.at = max(0, self.at - 1)

    @rule()
    def redo(self):
        self.send(ProjectHistory, action="redo")
        self.at = min(len(self.states) - 1, self.at + 1)

    @rule(choice=st.integers(0, 50))
    def roll_to(self, choice):
        self.at = choice % len(self.states)
        self.send(ProjectHistory, action="rollTo", entryId=self.entry_ids[self.at])

    @rule()
    def recover_a_lost_reply(self):
        if self.last:
            command, reply = self.last
            assert self.library.bus.call(command, ASSISTANT) == reply

    @rule()
    def restart(self):
        before = self.project()
        self.library.close()
        self.library = Library(self.folder / "library")
        self.library.close()  # This waits for the sweep of unused recordings.
        self.library = Library(self.folder / "library")
        assert self.project() == before

    @invariant()
    def the_project_is_sound_and_where_the_history_says(self):
        project = self.project()
        assert self.state() == self.states[self.at]
        assert first_fault(project) is None
        assert all(map(self.library.recordings.of(project).measure, self.takes(project).values()))
        rows = (row for dub in project.dubs.values() for row in dub.rows.ordered)
        assert all(row.end_ms <= project.settings.source.duration_ms for row in rows)
        assert Projects(self.library.database, Events()).get(project.id) == project
        card = self.library.projects.card(project.id)
        assert (list(card.languages), card.segment_count) == (project.languages, len(project.transcript))
        with self.library.database.transaction() as connection:
            stored_rows = connection.exec_driver_sql("SELECT count(*) FROM dub_rows").scalar()
        assert stored_rows == len(project.dubs) * len(project.transcript)
        entries = [(entry.id, entry.applied) for entry in reversed(self.library.history.entries(project.id))]
        assert entries == [(entry_id, n <= self.at) for n, entry_id in enumerate(self.entry_ids) if n]

    def teardown(self):
        try:
            for _ in range(self.at):
                self.send(ProjectHistory, action="undo")
                assert all(map(self.library.recordings.of(self.project()).measure, self.takes(self.project()).values()))
            assert self.state() == self.states[0]
        finally:
            self.library.close()
            shutil.rmtree(self.folder)


TestSharedHistory = SharedHistory.TestCase
TestSharedHistory.settings = settings(max_examples=30, stateful_step_count=30)
