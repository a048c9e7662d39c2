"""A line's own take through edits, history, jobs, files and damage."""

import json
import zipfile

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.existing_projects import DubProject, RetranslateSegments, RevoiceSegments
from core.commands.exports import ExportProject
from core.commands.projects.files import OpenProjectFile, SaveProjectFile
from core.commands.projects.history import ProjectHistory
from core.commands.projects.library import DuplicateProject
from core.commands.projects.settings import EditProject, UpdateSpeaker
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Confirm, Delete, KeepOriginal, Merge, NewTake, OwnTake, SetText, Split
from core.commands.segments.own_takes import RecordTake
from core.commands.segments.review import ReviewProject
from core.errors import Code, DubroomError
from core.library import Library
from core.model.history import Actor
from core.model.integrity import first_fault
from core.model.transcript import TimedLine, with_transcript
from tests.support.jobs import edit, succeeded, warned
from tests.support.media import RATE, read_sound, silence, tone, tone_db, write_video, write_wav
from tests.support.projects import add_project, record
from tests.support.takes import in_a_room, pcm, record_take, spoken

ASSISTANT = Actor("assistant", "test")
PROVIDERS_VOICE = "server:alto"
"""No edit starts this voice by itself."""


class Dub:
    def __init__(self, library, project_id):
        self.library, self.id = library, project_id

    def project(self, language=None):
        project = self.library.projects.get(self.id)
        return project.in_language(language or project.language)

    def line(self, key, language=None):
        return self.project(language).segments.get(key)

    def path(self, key, language=None):
        return self.library.recordings.of(self.project()).path(self.line(key, language).own_take)

    def pitches(self, key, language=None):
        """The phrases of `spoken` that the line's take holds."""
        sound = read_sound(self.path(key, language))
        blocks = [sound[at : at + RATE // 5] for at in range(0, len(sound) - RATE // 5, RATE // 10)]
        return [hz for hz in range(300, 1000, 100) if any(tone_db(block, hz) > -22 for block in blocks)]

    def problems(self, key, language=None):
        rows = self.library.bus.call(ReviewProject(project_id=self.id, language=language)).data["segments"]
        codes = (one["code"] for row in rows if row["id"] == key for one in row["problems"])
        return [code for code in codes if code != "endsEarly"]

    def takes(self):
        return sorted(self.library.recordings.of(self.project()).path("any").parent.glob("own-*"))

    def record(self, key, *seconds, language=None, **options):
        return record_take(self.library, self.id, key, in_a_room(spoken(*seconds or [1.5], **options)), language)

    def edit(self, *operations, language=None):
        return edit(self.library, self.id, *operations, language=language)

    def history(self, action):
        self.library.bus.call(ProjectHistory(project_id=self.id, action=action))


@pytest.fixture
def dub(library):
    return Dub(library, add_project(library, 3, voice=PROVIDERS_VOICE, also=("fr",)).id)


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "video.mp4", tone(9, 1500))


def test_a_take_is_fitted_as_one_step_in_one_language_and_undo_takes_it_back(dub):
    before = dub.project()
    dub.record(2, 2.5)
    assert (dub.problems(2), dub.problems(1), dub.problems(2, "fr")) == ([], ["unvoiced"], ["unvoiced"])
    assert dub.line(2).end_ms > before.segments.get(2).end_ms
    recorded = dub.project()
    assert [entry.label for entry in dub.library.history.entries(dub.id)] == ["Record a take: line 2 (German)"]
    dub.history("undo")
    assert dub.project().dubs == before.dubs
    dub.history("redo")
    assert (dub.project().dubs, dub.pitches(2)) == (recorded.dubs, [300])


def test_the_export_has_each_phrase_of_the_take_at_its_time(library, video):
    dub = Dub(library, add_project(library, 2, video, audio_mode="replace").id)
    dub.edit(KeepOriginal(id=1), KeepOriginal(id=2), SetText(id=2, target_text=""))
    dub.record(2, 0.8, 0.4, 0.7, level=0.01)
    assert dub.problems(2) == ["untranslated"]  # Its subtitle lacks words, which doesn't stop its sound.
    library.bus.call(GrantPath(path=str(video.parent)))
    succeeded(library, ExportProject(project_id=dub.id, output_path=str(output := video.with_name("dub.wav"))))

    def heard(start_ms, end_ms):
        sound = read_sound(output, span_ms=(start_ms, end_ms))
        return [hz for hz in (300, 400) if tone_db(sound, hz) > -35]

    spans = (2500, 2990), (3050, 3150), (3700, 3800), (3900, 4150), (4300, 4400), (4800, 4900), (5100, 5600)
    assert [heard(*span) for span in spans] == [[], [300], [300], [], [400], [400], []]


def test_no_job_and_no_change_of_voice_touches_a_take(library):
    dub = Dub(library, add_project(library, 2, target_language="en", voice="espeak:en").id)
    dub.record(1)
    address, sound = dub.line(1).own_take, dub.path(1).read_bytes()
    for command in (
        DubProject(project_id=dub.id),
        RevoiceSegments(project_id=dub.id, all=True),
        RetranslateSegments(project_id=dub.id, all=True),
    ):
        succeeded(library, command)
    speaker = UpdateSpeaker(name="Speaker 1", voice="espeak:de", speed=1.3, pitch_shift=2.0)
    assert library.bus.call(EditProject(project_id=dub.id, speakers=[speaker])).data.invalidated_audio_ids == [2]
    succeeded(library, DubProject(project_id=dub.id))
    assert library.recordings.of(dub.project()).address(dub.line(1)) == address
    assert (dub.path(1).read_bytes(), dub.problems(1)) == (sound, ["takeOutdated"])


def test_a_new_transcript_keeps_the_lines_with_a_take_in_any_language_and_loses_no_neighbour(dub):
    dub.record(1, 2.8)
    dub.record(3, language="fr")
    project = dub.project()
    assert project.segments.get(1).end_ms > 2200
    heard = [TimedLine(50, 1900, "One."), TimedLine(2200, 5000, "Two."), TimedLine(6100, 8100, "Three.")]
    after = with_transcript(project, heard, "en").apply(project)
    assert [one.source_text for one in after.segments] == ["Line 1.", "Two.", "Line 3."]
    assert after.segments.get(1).own_take == dub.line(1).own_take
    assert (after.in_language("fr").segments.get(3), first_fault(after)) == (dub.line(3, "fr"), None)


def test_new_words_flag_a_take_until_the_take_itself_is_confirmed(dub):
    dub.record(1)
    assert dub.edit(SetText(id=1, target_text=" Zeile  1. (lacht)")).data.invalidated_audio_ids == []
    assert dub.problems(1) == []
    dub.edit(SetText(id=1, target_text="Anders."))
    dub.edit(SetText(id=1, source_text="Otherwise."))
    assert dub.problems(1) == ["outdated", "takeOutdated"]
    dub.edit(Confirm(ids=[1]))
    assert dub.problems(1) == ["takeOutdated"]
    dub.edit(OwnTake(id=1, action="confirm"), SetText(id=1, target_text="Ganz anders."))
    assert (dub.problems(1), dub.pitches(1)) == ([], [300])


def test_an_export_warns_of_an_outdated_take(library, video):
    dub = Dub(library, add_project(library, 1, video, audio_mode="duck").id)
    dub.record(1)
    dub.edit(SetText(id=1, target_text="Anders."))
    library.bus.call(GrantPath(path=str(video.parent)))
    job = succeeded(library, ExportProject(project_id=dub.id, output_path=str(video.with_name("dub.wav"))))
    assert warned(job)["takesOutdated"] == (1,)


def test_removing_a_take_brings_the_voice_back_and_new_take_never_does(dub):
    record(dub.library, dub.id, {1: 1900})
    dub.record(1, 0.6)
    with pytest.raises(DubroomError, match="Line 1 has an own take"):
        dub.edit(NewTake(id=1))
    dub.edit(OwnTake(id=1, action="remove"))
    assert (dub.library.recordings.of(dub.project()).recording(dub.line(1)).duration_ms, dub.problems(1)) == (1900, [])
    with pytest.raises(DubroomError, match="Line 1 has no own take"):
        dub.edit(OwnTake(id=1, action="confirm"))


def test_splitting_divides_a_take_at_its_pause_in_every_language(dub):
    for language in ("de", "fr"):
        dub.edit(SetText(id=1, target_text="Eins zwei, drei vier."), language=language)
    dub.record(1, 0.4, 0.2, 0.4, 0.5, 0.8)
    dub.record(1, 1.5, hz=700, language="fr")
    dub.edit(Split(id=1, at_ms=1000))
    assert (dub.pitches(1), dub.pitches(4)) == ([300, 400], [500])
    assert dub.problems(1) == dub.problems(4) == ["takeOutdated"]
    french = [one for one in (1, 4) if dub.line(one, "fr").own_take]
    assert [(dub.pitches(one, "fr"), dub.problems(one, "fr")[0]) for one in french] == [([700], "takeOutdated")]


def test_splitting_off_words_that_were_added_later_leaves_the_take_whole(dub):
    dub.record(1, 0.5, 0.4, 0.5)
    dub.edit(SetText(id=1, target_text="Zeile 1. Und mehr."))
    dub.edit(Split(id=1, at_ms=1500, target_index=8))
    assert (dub.pitches(1), dub.problems(1), dub.problems(4)) == ([300, 400], [], ["unvoiced"])


def test_merging_joins_takes_and_flags_one_that_says_only_part_of_the_line(dub):
    dub.record(1)
    dub.record(2, hz=600)
    dub.record(2, hz=800, language="fr")
    dub.edit(Merge(ids=[1, 2]))
    assert (dub.pitches(1), dub.problems(1)) == ([300, 600], [])
    assert (dub.pitches(1, "fr"), dub.problems(1, "fr")) == ([800], ["takeOutdated"])


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:999])])
def test_a_lost_take_blocks_the_export_is_never_voiced_over_and_can_be_made_again(library, video, damage):
    dub = Dub(library, add_project(library, 2, video).id)
    dub.record(1)
    dub.record(2, hz=600)
    damage(dub.path(1))
    succeeded(library, DubProject(project_id=dub.id))
    assert dub.problems(1) == ["takeMissing"]
    library.bus.call(GrantPath(path=str(video.parent)))
    with pytest.raises(DubroomError, match="own take is missing") as caught:
        library.bus.call(ExportProject(project_id=dub.id, output_path=str(video.with_name("dub.wav"))))
    assert caught.value.details["blockedSegmentIds"] == [1]
    with pytest.raises(DubroomError, match="can't be joined"):
        dub.edit(Merge(ids=[1, 2]))
    dub.record(1)
    assert dub.problems(1) == []


def test_takes_travel_in_a_project_file_and_a_copy_even_under_the_original_sound(dub, tmp_path):
    dub.record(1)
    dub.record(2, hz=600, language="fr")
    dub.edit(KeepOriginal(id=1))
    call, path = dub.library.bus.call, tmp_path / "talk.dubroom"
    call(SaveProjectFile(project_id=dub.id, path=str(path)))
    for key in (call(OpenProjectFile(path=str(path))).data, call(DuplicateProject(project_id=dub.id)).data.project_id):
        copy = Dub(dub.library, key)
        copy.edit(KeepOriginal(id=1, keep=False))
        assert (copy.pitches(1), copy.problems(1), copy.pitches(2, "fr")) == ([300], [], [600])


def test_a_project_file_cannot_name_a_take_outside_its_recordings(dub, tmp_path):
    dub.library.bus.call(SaveProjectFile(project_id=dub.id, path=str(path := tmp_path / "talk.dubroom")))
    with zipfile.ZipFile(path) as archive:
        contents = json.loads(archive.read("project.json"))
    contents["dubs"][0]["rows"][0]["own_take"] = "own-/../../other"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", json.dumps(contents))
    with pytest.raises(DubroomError, match="own_take"):
        dub.library.bus.call(OpenProjectFile(path=str(path)))


def test_the_sweep_and_clearing_storage_take_only_what_history_cannot_bring_back(tmp_path):
    with Library(tmp_path) as library:
        dub, kept = Dub(library, add_project(library, 3, voice=PROVIDERS_VOICE, also=("fr",)).id), set()
        dub.record(3, hz=900)
        dub.history("undo")  # The next edit drops this one for good.
        for key, hz, language in ((1, 300, "de"), (1, 400, "de"), (2, 500, "de"), (1, 600, "fr"), (3, 700, "de")):
            dub.record(key, hz=hz, language=language)
            kept.add(dub.path(key, language))
        dub.edit(Delete(id=2), KeepOriginal(id=3))
        library.bus.call(EditProject(project_id=dub.id, remove_language="fr"))
        dub.record(1, hz=800)
        kept.add(dub.path(1))
        dub.history("undo")
        assert len(dub.takes()) == len(kept) + 1
    with Library(tmp_path) as library:
        library.leftovers.clear()
    assert set(tmp_path.glob("projects/*/recordings/*")) == kept


def test_takes_whose_project_is_missing_from_the_database_wait_for_a_person(tmp_path):
    with Library(tmp_path) as library:
        dub = Dub(library, add_project(library, 1, voice=PROVIDERS_VOICE).id)
        dub.record(1)
        path = dub.path(1)
        library.projects.delete(dub.id)
    with Library(tmp_path) as library:
        assert library.leftovers.sizes().recordings > 0
    assert path.exists()


def test_an_assistant_imports_a_granted_file_once_and_never_records(dub, tmp_path):
    path, call = write_wav(tmp_path / "take.wav", in_a_room(spoken(1.5))), dub.library.bus.call
    keyed = {"project_id": dub.id, "expected_revision": 1, "request_key": "one"}
    command = EditSegments(**keyed, operations=[OwnTake(id=1, path=str(path)), SetText(id=1, target_text="Neu.")])
    with pytest.raises(DubroomError) as caught:
        call(command, ASSISTANT)
    assert (caught.value.code, caught.value.details["operationIndex"]) == (Code.PATH_ACCESS_REQUIRED, 0)
    with pytest.raises(DubroomError) as caught:
        call(RecordTake(**keyed, id=1, pcm=pcm(spoken(1))), ASSISTANT)
    assert caught.value.code is Code.PERSON_REQUIRED
    call(GrantPath(path=str(path)))
    reply = call(command, ASSISTANT)
    path.unlink()
    assert (call(command, ASSISTANT), dub.pitches(1), dub.problems(1)) == (reply, [300], [])


def test_a_refused_take_changes_nothing_and_leaves_no_file(dub, tmp_path):
    dub.library.bus.call(GrantPath(path=str(tmp_path)))
    good, before = str(write_wav(tmp_path / "good.wav", spoken(1))), dub.project()
    (tmp_path / "text.wav").write_text("No sound.")
    refusals = {
        "holds no speech": [OwnTake(id=1, path=str(write_wav(tmp_path / "quiet.wav", in_a_room(silence(1)))))],
        r"text\.wav": [OwnTake(id=1, path=str(tmp_path / "text.wav"))],
        "That line is gone": [OwnTake(id=1, path=good), Delete(id=9)],
        "Give a path": [OwnTake(id=1)],
        "and only then": [OwnTake(id=1, action="remove", path=good)],
    }
    for words, operations in refusals.items():
        with pytest.raises(DubroomError, match=words):
            dub.edit(*operations)
    for words, sound in (("privacy settings", silence(2)), ("No speech was heard", in_a_room(silence(1)))):
        with pytest.raises(DubroomError, match=words):
            record_take(dub.library, dub.id, 1, sound)
    assert (dub.project(), dub.takes()) == (before, [])


def test_a_take_that_clips_or_cannot_fit_is_kept_with_a_warning(dub):
    assert [one.code for one in dub.record(1, level=3).warnings] == ["takeClipped"]
    assert [one.code for one in dub.record(2, 12).warnings] == ["linesOverrun"]
    assert dub.problems(2) == ["overrunning"]
