"""One transcript in several languages, and translations that know their origin, with real engines."""

from contextlib import contextmanager

import pytest

from core.commands.access import GrantPath
from core.commands.dubs.acceptance import OutputFile
from core.commands.dubs.existing_projects import DubProject, RetranslateSegments
from core.commands.dubs.new_projects import StartDub
from core.commands.dubs.plans import PlanJob
from core.commands.exports import ExportLanguages, ExportProject
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import Confirm, SetText
from core.errors import Code, DubroomError
from core.jobs.run import Run
from core.model.history import PERSON, Actor
from tests.support.dubs import SOURCES, change_settings, problems, untranslated
from tests.support.jobs import edit, finished, succeeded, targets, warned
from tests.support.media import RATE, read_sound, tone_db
from tests.support.models import real_models
from tests.support.projects import add_project, record
from tests.support.providers import Answer, write_speech

LANGUAGES = ("de", "fr", "ro")


@contextmanager
def engine_work():
    """What the engines on this computer are given: files heard, and (language, text) translated and voiced."""
    work, stream = {"transcribe": [], "translate": [], "speak": []}, Run.stream

    def spy(run, task, module, function, request, models):
        if function == "translate":
            work[function] += [(request.target_language, line.text) for line in request.lines if line.wanted]
        elif function in work:
            work[function] += [(one.language, one.text) for one in request] if function == "speak" else [request.source]
        return stream(run, task, module, function, request, models)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "stream", spy)
        yield work


@pytest.fixture
def dubbed(library, video):
    real_models("t5-small")
    project_id = untranslated(library, video, "t5-small", LANGUAGES)
    succeeded(library, DubProject(project_id=project_id, every_language=True))
    return project_id


def test_one_edit_and_one_dub_fix_a_typo_in_three_languages_and_touch_no_other_line(library, dubbed, tmp_path):
    before = {language: targets(library, dubbed, language) for language in LANGUAGES}
    assert edit(library, dubbed, SetText(id=2, source_text="Few people are here.")).data.outdated_ids == [2]
    assert [problems(library, dubbed, language) for language in LANGUAGES] == [{2: "outdated"}] * 3
    with engine_work() as work:
        assert succeeded(library, DubProject(project_id=dubbed, every_language=True)).warnings == ()
    after = {language: targets(library, dubbed, language) for language in LANGUAGES}
    assert work["translate"] == [(language, "Few people are here.") for language in LANGUAGES]
    assert work["speak"] == [(language, after[language][1]) for language in LANGUAGES]
    for language in LANGUAGES:
        assert [old == new for old, new in zip(before[language], after[language], strict=True)] == [True, False, True]
        assert problems(library, dubbed, language) == {}
    assert not library.bus.call(PlanJob(command=DubProject(project_id=dubbed, every_language=True))).data.has_work
    outputs = [OutputFile(path=str(tmp_path / f"{language}.wav"), languages=[language]) for language in LANGUAGES]
    files = succeeded(library, ExportLanguages(project_id=dubbed, outputs=outputs)).result["files"]
    assert len({read_sound(file["path"]).tobytes() for file in files}) == 3


def test_more_languages_start_untranslated_and_cost_no_recognition(library, tmp_path):
    real_models("whisper-tiny", "t5-small")
    write_speech(speech := tmp_path / "talk.wav", ["The house is small.", "The water is cold."])
    library.bus.call(GrantPath(path=str(speech)))
    engines = {"model": "whisper-tiny", "translator": "t5-small", "source_language": "en", "installed_only": True}
    with engine_work() as work:
        start = StartDub(video_path=str(speech), target_language="de", more_languages=["fr"], **engines)
        project_id = succeeded(library, start).project_id
        change_settings(library, project_id, target_language="ro", translator="t5-small")
        assert set(problems(library, project_id, "ro").values()) == {"untranslated"}
        assert all(line.untimed and not line.has_words for line in library.projects.get(project_id).segments)
        succeeded(library, DubProject(project_id=project_id, installed_only=True))
    assert work["transcribe"] == [speech.resolve()]
    assert len({tuple(targets(library, project_id, language)) for language in LANGUAGES}) == 3
    assert sorted(work["speak"]) == sorted(
        (language, text) for language in LANGUAGES for text in targets(library, project_id, language)
    )


@pytest.mark.parametrize("author", [PERSON, Actor("assistant")], ids=["person", "assistant"])
def test_an_outdated_line_that_no_engine_wrote_waits_and_blocks_export_until_confirmed(library, video, server, author):
    project_id = untranslated(library, video, "server:talker")
    written = [SetText(id=1, target_text="Eins."), SetText(id=2, target_text="Zwei.")]
    keys = {"expected_revision": library.projects.get(project_id).revision, "request_key": "write"}
    library.bus.call(EditSegments(project_id=project_id, operations=written, **keys), author)
    edit(library, project_id, SetText(id=1, source_text="One."), SetText(id=2, source_text="Two."))
    assert warned(succeeded(library, DubProject(project_id=project_id)))["translationsOutdated"] == (1, 2)
    assert (server.paid_texts(), targets(library, project_id)[:2]) == ([SOURCES[2]], ["Eins.", "Zwei."])
    for name in ("out.mp4", "out.srt"):
        with pytest.raises(DubroomError, match=r"outdated: 2\. Correct, confirm") as caught:
            library.bus.call(ExportProject(project_id=project_id, output_path=str(video.with_name(name))))
        assert (caught.value.code, caught.value.details["blockedSegmentIds"]) == (Code.EXPORT_BLOCKED, [1, 2])
    edit(library, project_id, Confirm(ids=[1, 2]))
    succeeded(library, ExportProject(project_id=project_id, output_path=str(video.with_name("out.mp4"))))


@pytest.mark.parametrize("mode", ["duck", "replace"])
def test_a_failed_translation_keeps_its_original_sound_and_the_next_dub_tries_again(library, video, server, mode):
    project_id = untranslated(library, video, "server:talker", audio_mode=mode)
    server.rule = lambda request: Answer(content=lambda lines: [one for one in lines if "MANY" not in str(one)])
    assert warned(succeeded(library, DubProject(project_id=project_id)))["translationFailed"] == (2,)
    assert (targets(library, project_id)[1], problems(library, project_id)) == ("", {2: "translationFailed"})
    export = succeeded(library, ExportProject(project_id=project_id, output_path=str(video.with_name("out.wav"))))
    assert warned(export) == {"translationFailed": (2,)}
    sound, original = read_sound(export.result["path"]), read_sound(video)
    dubbed_line, failed_line = (slice(int(at * RATE), int((at + 1) * RATE)) for at in (0.5, 3.5))
    assert tone_db(sound[failed_line], 440) == pytest.approx(tone_db(original[failed_line], 440), abs=1)
    assert tone_db(sound[dubbed_line], 440) < tone_db(original[dubbed_line], 440) - 12

    server.rule = lambda request: Answer()
    server.requests.clear()
    assert "translationFailed" not in warned(succeeded(library, DubProject(project_id=project_id)))
    assert (server.paid_texts(), problems(library, project_id)) == ([SOURCES[1]], {})


def test_a_failure_never_replaces_a_usable_translation(library, video, server):
    server.rule = lambda request: Answer(content=lambda lines: [one for one in lines if one["opening"] != "Line 2."])
    project = add_project(library, 3, video, translator="server:talker")
    assert warned(finished(library, RetranslateSegments(project_id=project.id, all=True)))["translationFailed"] == (2,)
    assert targets(library, project.id) == ["LINE 1.", "Zeile 2.", "LINE 3."]


def test_a_dub_in_which_every_spoken_line_failed_is_not_exported(library, video, server):
    project_id = untranslated(library, video, "server:talker")
    edit(library, project_id, SetText(id=1, source_text="(music)"))
    server.rule = lambda request: Answer(content=lambda lines: [])
    assert warned(succeeded(library, DubProject(project_id=project_id)))["translationFailed"] == (2, 3)
    with pytest.raises(DubroomError) as caught:
        library.bus.call(ExportProject(project_id=project_id, output_path=str(video.with_name("out.mp4"))))
    assert (caught.value.code, caught.value.details["blockedSegmentIds"]) == (Code.EXPORT_BLOCKED, [2, 3])


def test_dub_keeps_and_voices_hand_typed_spoken_text(library, video, server):
    project_id = untranslated(library, video, "server:talker")
    edit(library, project_id, SetText(id=1, spoken_text="Nur gesprochen."))
    succeeded(library, DubProject(project_id=project_id))
    project = library.projects.get(project_id)
    line = project.segments.get(1)
    assert (line.spoken_text, library.recordings.of(project).voicing(line).state) == ("Nur gesprochen.", "voiced")
    assert server.paid_texts() == list(SOURCES[1:])


def test_direction_marks_stay_in_the_transcript_and_reach_no_translator(library, video, server):
    project_id = untranslated(library, video, "server:talker")
    edit(library, project_id, SetText(id=1, source_text=(marked := "\u202bThe \u200fhouse.\u202c")))
    succeeded(library, RetranslateSegments(project_id=project_id, ids=[2]))
    succeeded(library, RetranslateSegments(project_id=project_id, ids=[1]))
    sent = {line.get("text") or line["context"] for request in server.requests for line in request.data["lines"]}
    assert sent == {"The house.", *SOURCES[1:]}
    assert library.projects.get(project_id).segments.get(1).source_text == marked
    assert problems(library, project_id)[1] == "unvoiced"


def test_fitting_one_language_leaves_the_windows_of_the_others(library, video):
    project = add_project(library, 3, video, also=("fr",))
    record(library, project.id, {1: 2800, 2: 1000, 3: 1000})
    succeeded(library, DubProject(project_id=project.id))
    project = library.projects.get(project.id)
    assert [project.in_language(language).segments.get(1).untimed for language in ("de", "fr")] == [False, True]
