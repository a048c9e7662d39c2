"""Preparing and starting a whole dub, with forms in both eras."""

import pytest
from mcp import types

from tests.support.assistant import Assistant
from tests.support.media import RATE, level_db, read_sound
from tests.support.studio import VOICE, ProjectUnderTest, new_key


@pytest.fixture
def choices(studio):
    return studio.choices(outputPath=str(studio.path(".mp4")))


def without_language(choices):
    return {name: value for name, value in choices.items() if name != "targetLanguage"}


def start(assistant, choices, key):
    return assistant.call(
        "translate_video", planId=assistant.ok("prepare_translation", **choices)["planId"], requestKey=key
    )


def test_a_plan_shows_its_choices_and_starts_nothing(assistant, choices):
    before = assistant.ok("list_jobs"), assistant.ok("list_projects")
    reply = assistant.call("prepare_translation", **choices | {"targetLanguage": "DE"})
    assert (reply["status"], reply["planId"], reply["warnings"]) == ("ready", reply["data"]["planId"], [])
    expected = {"targetLanguage": "de", "voice": VOICE, "audioMode": "auto", "requireFullDub": False}
    assert reply["data"]["choices"].items() >= expected.items()
    assert "translate_video" in reply["next"]
    assert (assistant.ok("list_jobs"), assistant.ok("list_projects")) == before


@pytest.mark.parametrize(
    ("change", "code", "field"),
    [
        ({"targetLanguage": "not a language"}, "unsupportedLanguage", "targetLanguage"),
        ({"voice": "piper:nobody"}, "invalidInput", "voice"),
        ({"model": "whisper-huge"}, "invalidInput", "model"),
        ({"audioMode": "loud"}, "invalidInput", "audioMode"),
        ({"requireFullDub": "true"}, "invalidInput", "requireFullDub"),
    ],
)
def test_a_bad_choice_is_named(studio, choices, change, code, field):
    assert {"code": code, "field": field}.items() <= studio.assistant.refusal(
        "prepare_translation", **choices | change
    ).items()


def test_the_destination_must_be_another_file(studio, choices):
    same = choices | {"outputPath": choices["videoPath"], "overwrite": True}
    assert studio.assistant.refusal("prepare_translation", **same)["field"] == "outputPath"


def test_a_host_without_forms_gets_the_question(assistant, choices):
    reply = assistant.call("prepare_translation", **without_language(choices))
    (question,) = reply["data"]["questions"]
    assert (reply["status"], question["argument"], reply.get("planId")) == ("needs_input", "targetLanguage", None)
    assert {"value": "de", "label": "German"} in question["options"]


def test_a_form_collects_the_choice_and_only_an_offered_answer_counts(studio, era, choices):
    forms, answers = [], []

    def answer(form):
        forms.append(form)
        return answers.pop()

    with Assistant(studio.folder, era, answer_form=answer) as assistant:
        for given, status in [
            (types.ElicitResult(action="accept", content={"targetLanguage": "de"}), "ready"),
            (types.ElicitResult(action="accept", content={"targetLanguage": "xx"}), "needs_input"),
            (types.ElicitResult(action="accept", content={"targetLanguage": ["de"]}), "needs_input"),
            (types.ElicitResult(action="accept"), "needs_input"),
            (types.ElicitResult(action="decline", content={"targetLanguage": "de"}), "needs_input"),
            (types.ElicitResult(action="cancel"), "needs_input"),
            (types.ElicitResult(action="accept", content={"targetLanguage": "de", "audioMode": "replace"}), "ready"),
        ]:
            answers.append(given)
            reply = assistant.call("prepare_translation", **without_language(choices))
            assert (reply["status"], reply["data"]["choices"]["audioMode"], answers) == (status, "auto", [])
        assert reply["data"]["choices"]["targetLanguage"] == "de"
    field = forms[0].requested_schema["properties"]["targetLanguage"]
    assert dict(zip(field["enum"], field["enumNames"], strict=True))["de"] == "German"


def test_a_plan_belongs_to_its_connection_and_holds_the_full_dub_requirement(studio, assistant, choices):
    plan_id = studio.assistant.ok("prepare_translation", **choices)["planId"]
    assert assistant.refusal("translate_video", planId=plan_id, requestKey=new_key())["code"] == "planNotFound"
    late = studio.assistant.refusal("translate_video", planId=plan_id, requestKey=new_key(), requireFullDub=True)
    assert late["code"] == "invalidInput"


def test_after_reconnecting_the_same_choices_and_key_give_the_same_job(studio, assistant, choices):
    key = new_key()
    job_id = start(studio.assistant, choices, key)["jobId"]
    assert assistant.finish(job_id)["data"]["result"]["path"] == choices["outputPath"]
    projects = assistant.ok("list_projects")
    assert start(assistant, choices | {"targetLanguage": "DE", "audioMode": "auto"}, key)["jobId"] == job_id
    other = choices | {"outputPath": str(studio.path(".mp4"))}
    assert start(assistant, other, key)["code"] == "requestConflict"
    assert start(assistant, choices, new_key())["code"] == "outputExists"
    assert assistant.ok("list_projects") == projects


def test_with_an_allowance_every_line_is_voiced_but_only_the_first_are_heard(studio, choices, allowance):
    plan = studio.assistant.call("prepare_translation", **choices, audioMode="replace")
    assert (plan["status"], [warning["code"] for warning in plan["warnings"]]) == ("ready", ["freeTierLimit"])
    done = studio.assistant.finish(
        studio.assistant.ok("translate_video", planId=plan["planId"], requestKey=new_key())["jobId"]
    )
    assert [warning["code"] for warning in done["warnings"]] == ["freeTierLimited"]
    project = ProjectUnderTest(studio.assistant, done["data"]["projectId"])
    assert {one["state"] for one in project.column("voicing")} == {"voiced"}
    sound = read_sound(choices["outputPath"])
    assert len(sound) / RATE == pytest.approx(15, abs=0.1)
    assert level_db(sound[3 * RATE : 4 * RATE]) > -40 > -80 > level_db(sound[6 * RATE :])


def test_a_required_full_dub_of_too_many_subtitles_is_refused_as_it_starts(studio, choices, allowance):
    plan = studio.assistant.ok("prepare_translation", **choices, requireFullDub=True)
    reply = studio.assistant.call("translate_video", planId=plan["planId"], requestKey=new_key())
    assert reply["code"] == "freeTierLimited"
    assert "requireFullDub" in reply["next"]


def test_an_assistant_can_translate_a_project_itself(studio):
    project = studio.project(translated=False)
    budgets = [timing["budgetChars"] for timing in project.column("timing")]
    text = "Das ist nun wirklich nur eine kleine Zeile von mir"
    project.edit(*({"op": "set_text", "id": line, "targetText": text[:most]} for line, most in enumerate(budgets, 1)))
    assert project.voiced().call("review_project")["data"]["segments"] == []
    subtitles = studio.path(".srt")
    project.process("export_project", outputPath=str(subtitles))
    assert "Das ist nun" in subtitles.read_text(encoding="utf-8")


def test_the_catalog_says_what_is_installed_and_is_repeated_at_the_top(studio):
    reply = studio.assistant.call("list_capabilities", language="de")
    for kind in ("languages", "providers", "models", "voices"):
        assert reply[kind] == reply["data"][kind]
    assert [language["code"] for language in reply["languages"]] == ["de"]
    assert [voice["installed"] for voice in reply["voices"] if voice["id"] == VOICE] == [True]


def test_voices_are_listed_with_their_licence_and_register(studio):
    voices = {
        one["id"]: one for one in studio.assistant.ok("list_capabilities", kind="voices", language="de")["voices"]
    }
    thorsten = voices["piper:de_DE-thorsten-medium"]
    assert (thorsten["licence"], thorsten["commercialUse"], thorsten["register"]) == ("CC0", "cleared", "low")
    assert voices["espeak:de"]["register"] is None


@pytest.mark.parametrize("kind", ["languages", "providers", "models", "voices"])
def test_every_catalog_can_be_paged_to_its_end(studio, kind):
    names, cursor = [], {}
    while cursor != {"cursor": None}:
        page = studio.assistant.ok("list_capabilities", kind=kind, **cursor)
        names += [(item.get("id") or item["code"], item.get("kind")) for item in page[kind]]
        cursor = {"cursor": page["nextCursor"]}
    assert len(set(names)) == len(names) > 5


def test_a_plans_own_choices_recover_its_job_even_from_a_host_that_sends_nulls(studio, choices):
    plan, key = studio.assistant.ok("prepare_translation", **choices), new_key()
    job_id = studio.assistant.ok("translate_video", planId=plan["planId"], requestKey=key)["jobId"]
    assert studio.assistant.ok("get_job_status", jobId=job_id, waitMs=55_000.0)["state"] == "succeeded"
    again = studio.assistant.call("prepare_translation", **plan["choices"], overwrite_=None)
    assert again["code"] == "invalidInput"
    again = studio.assistant.call("prepare_translation", **plan["choices"] | {"audioMode": None})
    assert [warning["code"] for warning in again["warnings"]] == ["outputExists"]
    assert studio.assistant.ok("translate_video", planId=again["planId"], requestKey=key)["jobId"] == job_id


def test_two_codes_for_one_language_need_no_translator(studio):
    languages = {"sourceLanguage": "no", "targetLanguage": "nb", "voice": "espeak:nb"}
    choices = studio.choices(translated=False, outputPath=str(studio.path(".mp4")), **languages)
    assert studio.assistant.finish(start(studio.assistant, choices, new_key())["jobId"])["state"] == "succeeded"
