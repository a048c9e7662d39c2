"""Project files, which may come from anyone."""

import codecs
import errno
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from core.commands.dubs.existing_projects import DubProject
from core.commands.models import Audition
from core.commands.projects.files import OpenProjectFile, SaveProjectFile
from core.commands.projects.settings import ConfirmEngines
from core.commands.segments.editing import EditSegments
from core.commands.sources import ReplaceSource
from core.errors import Code, DubroomError
from core.library import Library
from core.model.glossary import GlossaryEntry
from core.model.review import translation_problem
from tests.support.media import tone, write_wav
from tests.support.projects import add_project, record
from tests.support.tools import ASSISTANT, call, change, finish

RELEASED = Path(__file__).parent / "released" / "edited.dubroom"
PAID = {"translator": "server:talker", "voice": "server:af_bella"}


def saved(library, project_id):
    path = library.folder.parent / f"{project_id}.dubroom"
    library.bus.call(SaveProjectFile(project_id=project_id, path=str(path)))
    return path


def opened(library, path):
    return library.projects.get(library.bus.call(OpenProjectFile(path=str(path))).data)


def text_of(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("project.json")


def written(library, text):
    with zipfile.ZipFile(path := library.folder.parent / "changed.dubroom", "w") as archive:
        archive.writestr("project.json", text)
    return path


def changed(text, place, value):
    root = parent = json.loads(text)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return json.dumps(root)


def refusal(library, path):
    before = library.projects.ids(), set(library.folder.glob("projects/*"))
    with pytest.raises(DubroomError) as caught:
        opened(library, path)
    assert (library.projects.ids(), set(library.folder.glob("projects/*"))) == before
    assert caught.value.code is Code.UNSUPPORTED_FORMAT
    return caught.value


@pytest.fixture
def file(library):
    glossary = (GlossaryEntry("Line", "Zeile", "Tsaile"),)
    return saved(library, add_project(library, 2, also=("fr",), glossary=glossary, terms=("Mira",)).id)


def test_a_file_carries_every_language_with_its_origins_and_recordings_but_no_path(library, tmp_path):
    project_id = add_project(library, path="/home/someone/talk.mp4", notes="Keep it light.", also=("fr", "pt-BR")).id
    operations = [{"op": "set_text", "id": 1, "sourceText": "Ça va?", "targetText": "Ça va ?", "spokenText": "Sava"}]
    operations += [{"op": "retime", "id": 2, "startMs": 2500, "endMs": 5500}, {"op": "new_take", "id": 3}]
    change(library, "edit_segments", project_id, language="fr", operations=operations)
    for language in ("de", "fr"):
        record(library, project_id, {1: 700, 3: 900}, language)
    project, path = library.projects.get(project_id), saved(library, project_id)
    assert b"someone" not in text_of(path)
    with Library(tmp_path / "other") as other:
        reply = other.bus.call(OpenProjectFile(path=str(path)))
        copy = other.projects.get(reply.data)
        assert (copy.transcript, copy.dubs, copy.speakers) == (project.transcript, project.dubs, project.speakers)
        assert (copy.settings.notes, copy.settings.source.path, copy.language) == ("Keep it light.", "talk.mp4", "de")
        assert translation_problem(copy.segments.get(1)) == "outdated"
        assert len(other.recordings.keys(copy)) == 4
        assert (other.grants.all(), copy.settings.unconfirmed_engines) == ([], ())
        assert "Relink the project to its video, talk.mp4" in reply.warnings[0].message


def test_a_paid_engine_from_a_file_is_sent_nothing_until_the_person_agrees(library, serve, tmp_path):
    original = add_project(library, 2, model="server:whisper-1", **PAID)
    server, project_id = serve(library), opened(library, saved(library, original.id)).id
    write_wav(tmp_path / "talk.wav", tone(9))
    library.bus.call(ReplaceSource(project_id=project_id, video_path=str(tmp_path / "talk.wav")))

    def assert_sends_nothing(project_id):
        operations = [{"op": "set_text", "id": 1, "targetText": "Anders."}]
        library.bus.call(library.bus.parse(EditSegments, {"projectId": project_id, "operations": operations}))
        audition = Audition(project_id=project_id, voice=PAID["voice"], text="Hallo.", language="de")
        for command in (DubProject(project_id=project_id, every_language=True), audition):
            with pytest.raises(DubroomError, match="came from a file, which chose") as caught:
                library.bus.call(command)
            assert caught.value.code is Code.ENGINE_NOT_CONFIRMED
        for tool in ("retranslate_segments", "revoice_segments"):
            assert change(library, tool, project_id, all=True)["code"] == "engineNotConfirmed"
        assert change(library, "retranscribe_project", project_id)["code"] == "engineNotConfirmed"

    assert_sends_nothing(project_id)
    for key, language in (("same", None), ("other", "es")):
        copy = call(library, "duplicate_project", projectId=project_id, targetLanguage=language, requestKey=key)
        assert_sends_nothing(copy["data"]["projectId"])
    change(library, "edit_project", project_id, settings={"targetLanguage": "fr"})
    assert_sends_nothing(project_id)
    with pytest.raises(DubroomError, match="Only a person"):
        library.bus.call(ConfirmEngines(project_id=project_id), ASSISTANT)
    assert server.requests == []

    library.bus.call(ConfirmEngines(project_id=project_id))
    finish(library, library.bus.call(DubProject(project_id=project_id)).data.job_id)
    assert "Line 2." in server.paid_texts()
    assert opened(library, saved(library, project_id)).settings.unconfirmed_engines


def test_a_file_cannot_vouch_for_its_own_engines(library):
    text = changed(text_of(saved(library, add_project(library, **PAID).id)), ["settings", "unconfirmed_engines"], [])
    assert set(opened(library, written(library, text)).settings.unconfirmed_engines) == set(PAID.values())


def test_a_byte_order_mark_is_no_obstacle(library, file):
    assert opened(library, written(library, codecs.BOM_UTF8 + text_of(file))).languages == ["de", "fr"]


@pytest.mark.parametrize(
    ("place", "value", "field"),
    [
        (["settings", "name"], "x" * 100_000, "name"),
        (["settings", "name"], "\ud800", "project.json"),
        (["settings", "notes"], "x" * 8001, "notes"),
        (["settings", "duck_db"], 1e30, "duck_db"),
        (["settings", "target_language"], "it", "target_language"),
        (["speakers"], [{"id": n, "name": str(n)} for n in range(1, 102)], "speakers"),
        (["transcript", 0, "speaker_id"], 7, "speaker_id"),
        (["transcript", 1, "id"], 1, "id"),
        (["transcript", 0, "source_text"], "x" * 5001, "source_text"),
        (["dubs", 1, "rows", 0, "translated_from"], "x" * 5001, "translated_from"),
        (["dubs", 1, "rows", 0, "end_ms"], 4000, "end_ms"),
        (["dubs", 1, "rows"], [], "rows"),
        (["dubs", 1, "settings", "parts", "1", "speed"], 9, "speed"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_file_beyond_the_limits_is_refused_by_its_field(library, file, place, value, field):
    error = refusal(library, written(library, changed(text_of(file), place, value)))
    assert f"its {field} is missing, wrong or beyond Dubroom's limits" in error.message


@pytest.mark.parametrize("field", ["source_language", "target_language"])
def test_a_language_must_be_a_code_in_either_format(library, file, field):
    for path in (file, RELEASED):
        error = refusal(library, written(library, changed(text_of(path), ["settings", field], "German")))
        assert f"its {field} is not a language code, such as en, de or pt-BR" in error.message


def test_a_newer_or_broken_file_is_refused_with_its_remedy(library, file):
    assert "Update Dubroom" in refusal(library, written(library, changed(text_of(file), ["format"], 3))).message
    assert "not a whole Dubroom project file" in refusal(library, written(library, text_of(file)[:-9])).message
    whole = bytearray(RELEASED.read_bytes())
    whole[len(whole) * 3 // 4] ^= 1  # This lies in one of the last recordings.
    file.write_bytes(whole)
    assert "Save or copy it again" in refusal(library, file).message


def test_a_recording_that_cannot_be_read_is_blamed_on_the_file_and_not_on_the_library(library, file):
    with zipfile.ZipFile(RELEASED) as whole, zipfile.ZipFile(file, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name))
        damaged.infolist()[-1].compress_type = zipfile.ZIP_BZIP2  # Reading it then raises OSError, as a bad disk does.
    assert "Save or copy it again" in refusal(library, file).message


@pytest.mark.parametrize(("owner", "step"), [(Path, "write_bytes"), (os, "fsync")])
def test_a_file_whose_recordings_do_not_fit_on_the_disk_leaves_nothing_behind(library, monkeypatch, owner, step):
    real, calls = getattr(owner, step), iter([True])

    def fits_once(*arguments):
        if not next(calls, False):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(DubroomError) as caught:
        patch.setattr(owner, step, fits_once)
        opened(library, RELEASED)
    assert caught.value.code is Code.DISK_FULL
    assert (list(library.projects.ids()), list(library.folder.glob("projects/*"))) == ([], [])
    assert library.recordings.keys(opened(library, RELEASED))


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in ((*path, key), *places(value[key], (*path, key)))]


ODD_VALUES = [None, True, 0, 1, 2, -1, 2**31, 2**70, 0.5, 1e308, float("nan"), "", " ", "\0", "de", "en_us", "x" * 300]
ODD_VALUES += ["../..", "~", "server:", "openai", "espeak:xx", "whisper-tiny", "(", [], [[]], ["a"], {}, {"1": {}}]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_file_with_any_value_changed_is_refused_or_opens_as_a_project_that_works(library, file, is_released):
    rng, text, accepted = random.Random(1), text_of(RELEASED if is_released else file), 0
    everywhere = places(json.loads(text))
    for _ in range(250):
        mutation = rng.choice(everywhere), rng.choice(ODD_VALUES)
        try:
            project = opened(library, written(library, changed(text, *mutation)))
        except DubroomError as error:
            assert error.code is Code.UNSUPPORTED_FORMAT, mutation
            continue
        accepted += 1
        answers = [call(library, "list_projects", limit=1), call(library, "project_history", projectId=project.id)]
        for language in project.languages or [None]:
            for tool in ("get_project", "list_segments", "review_project"):
                answers.append(call(library, tool, projectId=project.id, language=language))
        answers.append(change(library, "edit_project", project.id, settings={"targetLanguage": "it"}))
        assert {answer["status"] for answer in answers} == {"ok"}, mutation
        assert opened(library, saved(library, project.id)).transcript == project.transcript, mutation
    assert accepted > 20


KILLED_IMPORT = """
import sys, psutil
from pathlib import Path
from core.commands.projects.files import OpenProjectFile
from core.library import Library

library = Library(Path(sys.argv[1]))
library.projects.create = lambda project: psutil.Process().kill()
library.bus.call(OpenProjectFile(path=sys.argv[2]))
"""


def test_the_recordings_of_a_killed_import_go_at_the_next_open(tmp_path):
    command = [sys.executable, "-c", KILLED_IMPORT, str(tmp_path), str(RELEASED)]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=False)
    assert len(list(tmp_path.glob("projects/*/recordings/paid-*"))) == 2
    Library(tmp_path).close()
    assert list(tmp_path.glob("projects/*")) == []
