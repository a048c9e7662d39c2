"""Series files, as Dubroom and as people write them."""

import base64
import json
from dataclasses import replace

import pytest

from core.commands.series.files import OpenSeriesFile, SaveSeriesFile, SyncSeriesFile
from core.errors import Code, DubroomError
from core.model.series import VOICEPRINT_BYTES, VoiceSample, new_member, new_series
from core.store.series_file import SeriesFile, with_learnt

BY_HAND = {
    "languages": ["DE"],
    "defaults": {"audio_mode": "duck"},
    "glossaries": {"de": [{"source": "ship", "target": "Fähre"}]},
    "cast": [{"name": "Doctor", "parts": {"de": {"voice": "espeak:de"}}}],
}


def opened(library, path, text, encoding="utf-8", **options):
    path.write_text(text, encoding=encoding)
    return library.bus.call(OpenSeriesFile(path=str(path), **options)).data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_was_written_by_hand_opens_and_comes_back_the_same(library, tmp_path, encoding):
    series = opened(library, tmp_path / "Harbour.json", json.dumps(BY_HAND, ensure_ascii=False), encoding)
    assert (series.name, series.languages, series.glossaries["de"][0].target) == ("Harbour", ("de",), "Fähre")
    library.bus.call(SaveSeriesFile(series_id=series.id, path=str(tmp_path / "saved.json")))
    assert replace(library.bus.call(OpenSeriesFile(path=str(tmp_path / "saved.json"))).data, id=series.id) == series


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"name": }', "not valid JSON, at line 2"),
        ("[1]", "not a series file"),
        ('{"format": 99}', "newer Dubroom"),
        ('{"glosaries": {}}', "unknown field"),
        ('{"defaults": {"audio": "duck"}}', "unknown field in defaults"),
        ('{"languages": ["Klingonish"]}', "its languages"),
        ('{"defaults": {"duck_db": 99}}', "its duck_db"),
        ('{"cast": [{"name": "A"}, {"name": "a"}]}', "its cast.name"),
        ('{"cast": [{"name": "A", "voiceprints": {"x": "AAAA"}}]}', "its cast.voiceprints"),
        ('{"cast": [{"name": "A", "parts": {"de": {"voice": "nonsense"}}}]}', "names nothing"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(library, tmp_path, text, words):
    with pytest.raises(DubroomError, match=words):
        opened(library, tmp_path / "bad.json", text)
    assert library.series.all() == []


def test_a_file_that_names_a_provider_waits_for_the_person(library, tmp_path):
    text = '{"defaults": {"translator": "server:model"}}'
    with pytest.raises(DubroomError) as refusal:
        opened(library, tmp_path / "paid.json", text)
    assert refusal.value.code is Code.ENGINE_NOT_CONFIRMED
    assert opened(library, tmp_path / "paid.json", text, allow_engines=True).defaults.translator == "server:model"


def test_two_runs_that_share_a_file_keep_each_others_people():
    def run():
        member = new_member("Speaker 1")
        return SeriesFile(
            new_series("S").with_member(member), [VoiceSample(member.id, "video", bytes(VOICEPRINT_BYTES))]
        )

    merged = with_learnt(run(), SeriesFile(new_series("S"), []), run())
    assert ([one.name for one in merged.series.people], len(merged.samples)) == (["Speaker 1", "Speaker 2"], 2)


def test_what_is_edited_in_the_file_during_a_run_stays_so(library, tmp_path):
    path = tmp_path / "harbour.json"
    voiceprints = {"video": base64.b64encode(bytes(VOICEPRINT_BYTES)).decode()}
    part = {"voice": "espeak:de", "automatic_voice": "espeak:de"}
    cast = [{"name": name, "id": name, "parts": {"de": part}, "voiceprints": voiceprints} for name in "AB"]

    def synced(cast):
        path.write_text(json.dumps({"cast": cast}), encoding="utf-8")
        library.bus.call(SyncSeriesFile(path=str(path), series_id="file"))
        return json.loads(path.read_bytes())["cast"]

    synced(cast)
    library.series.save(library.series.get("file").with_member(new_member("Learnt")))
    edited = synced([cast[0] | {"voiceprints": {}, "parts": {"de": part | {"voice": "espeak:nl"}}}])
    assert [(one["name"], one["voiceprints"]) for one in edited] == [("A", {}), ("Learnt", {})]
    own = library.series.get("file").cast[0].parts["de"]
    assert (own.voice, own.voice_chosen) == ("espeak:nl", True)
