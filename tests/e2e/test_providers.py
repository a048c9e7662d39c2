"""Providers as an assistant meets them: through the real proxy, the bus and jobs."""

import json
import logging

import pytest

from core.commands.providers import (
    CheckProvider,
    GiveConsent,
    ListProviders,
    RemoveProviderKey,
    RevokeConsent,
    SetProviderAddress,
    SetProviderKey,
)
from tests.support.providers import KEY, Answer, MemoryKeyring, stand_in, using_keyring, write_speech
from tests.support.studio import Studio, new_key


@pytest.fixture
def studio(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with using_keyring(MemoryKeyring()), Studio.open(tmp_path) as studio:
        yield studio


@pytest.fixture
def cloud(studio):
    with stand_in("openai") as server:
        studio.person(SetProviderAddress(provider="openai", address=server.url))
        studio.person(SetProviderKey(provider="openai", key=KEY))
        studio.person(GiveConsent(provider="openai"))
        yield server


def test_a_cloud_dub_is_refused_until_the_person_allows_it_and_gives_nothing_away(studio, cloud, tmp_path, caplog):
    replies = []
    write_speech(speech := studio.path(".wav"), ["This is what was heard."])
    engines = {"model": "openai:whisper-1", "translator": "openai:talker", "voice": "openai:alloy"}

    def call(tool, **arguments):
        replies.append(studio.assistant.call(tool, **arguments))
        return replies[-1]

    def prepare():
        paths = {"videoPath": str(speech), "outputPath": str(studio.path(".wav"))}
        return call("prepare_translation", targetLanguage="de", **paths, **engines)

    def dub():
        job = call("translate_video", planId=prepare()["planId"], requestKey=new_key())
        replies.append(studio.assistant.finish(job["jobId"]))
        return replies[-1]

    studio.person(RevokeConsent(provider="openai"))
    studio.person(RemoveProviderKey(provider="openai"))
    assert prepare()["code"] == "externalAiConsentRequired"
    studio.person(GiveConsent(provider="openai"))
    assert prepare()["code"] == "apiKeyMissing"
    assert not cloud.requests

    studio.person(SetProviderKey(provider="openai", key=KEY))
    assert "OpenAI will bill for recognising up to 1 min" in json.dumps(prepare()["warnings"])
    cloud.key = "rotated"
    failed = dub()
    assert (failed["state"], failed["error"]["code"]) == ("failed", "apiKeyInvalid")
    cloud.key = KEY
    done = dub()
    assert done["state"] == "succeeded", done
    project = {"projectId": done["data"]["projectId"]}
    assert call("list_segments", **project)["data"]["segments"][0]["targetText"] == "THIS IS WHAT WAS HEARD."

    studio.person(CheckProvider(provider="openai"))
    models = call("list_capabilities", kind="models")
    while "openai:talker" not in json.dumps(models):
        assert models["data"]["nextCursor"]
        models = call("list_capabilities", kind="models", cursor=models["data"]["nextCursor"])
    call("list_capabilities", kind="providers")
    call("list_projects")
    call("get_project", **project)
    assert KEY not in repr(studio.person(ListProviders()))
    address = cloud.url.removeprefix("http://")
    for secret in (KEY, address):
        assert secret not in json.dumps(replies) + caplog.text
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert not [path for path, content in files.items() if KEY.encode() in content]
    assert [path.name for path, content in files.items() if address.encode() in content] == ["settings.json"]


def test_work_that_is_continued_after_failures_pays_for_nothing_twice(studio, cloud):
    project = studio.project(lines=70, translated=False, translator="openai:talker", voice="openai:tts-1/alloy")
    for tool, failing in (("retranslate_segments", "This is line 40."), ("revoice_segments", "THIS IS LINE 9.")):
        cloud.rule = lambda request, failing=failing: Answer(500 if failing in request.texts else None)
        failed = studio.assistant.finish(project.do(tool, missing=True)["jobId"])
        assert (failed["state"], failed["error"]["code"]) == ("failed", "providerFailed")
        cloud.rule = lambda request: Answer()
        project.process(tool, missing=True)
    lines = [f"This is line {number}." for number in range(1, 71)]
    assert project.column("targetText") == [line.upper() for line in lines]
    assert sorted(cloud.paid_texts()) == sorted([*lines, *map(str.upper, lines)])


def test_consent_that_is_revoked_stops_a_running_job(studio, cloud):
    project = studio.project(lines=40, voice="openai:tts-1/alloy")
    cloud.rule = lambda request: studio.person(RevokeConsent(provider="openai")) and Answer()
    failed = studio.assistant.finish(project.do("revoice_segments", missing=True)["jobId"])
    assert failed["error"]["code"] == "externalAiConsentRequired"
    voiced = [voicing for voicing in project.column("voicing") if voicing["state"] == "voiced"]
    assert 1 <= len(voiced) == len(cloud.requests) <= 4
