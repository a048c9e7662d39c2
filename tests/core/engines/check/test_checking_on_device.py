import io
import wave

import numpy as np
import pytest

from core.engines.check.device import check
from core.engines.check.interface import CheckRequest, Reading
from core.engines.models.folder import ModelFolder
from core.media.samples import from_pcm, wav_bytes
from tests.support.models import real_models
from tests.support.readings import MISREADING, TEXTS, said

RATE = 22_050


@pytest.fixture
def listen(tmp_path):
    def findings(pairs, models=None):
        readings = [Reading(tmp_path / f"{number}.wav", text) for number, (text, _) in enumerate(pairs)]
        for reading, (_, wav) in zip(readings, pairs, strict=True):
            if wav:
                reading.path.write_bytes(wav)
        return list(check(CheckRequest("whisper-tiny", "en", tuple(readings)), models or real_models("whisper-tiny")))

    return findings


def samples(text):
    with wave.open(io.BytesIO(said(text))) as file:
        return from_pcm(file.readframes(file.getnframes()))


@pytest.fixture(params=["onnx", "ctranslate2"])
def models(request, tmp_path):
    shared = real_models("whisper-tiny")
    if request.param == "onnx":
        return shared

    class WithoutGraphs(ModelFolder):
        def path(self, model_id):
            return tmp_path / "model"

    (tmp_path / "model").mkdir()
    for path in shared.path("whisper-tiny").iterdir():
        if path.suffix != ".onnx":
            (tmp_path / "model" / path.name).symlink_to(path)
    return WithoutGraphs(tmp_path)


def test_faults_are_found_in_their_own_lines_with_what_was_heard(listen, models):
    spoken = ["We walked to the station in the morning.", "She bought twenty-five apples at the market.", MISREADING]
    dropped, number, swapped, good = listen(list(zip(TEXTS, map(said, [*spoken, TEXTS[3]]), strict=True)), models)
    assert (dropped.missed, swapped.missed) == (("old",), ("window",))
    assert swapped.heard.rstrip(".") == MISREADING.rstrip(".")
    assert not number.misread
    assert not good.misread


def test_a_silent_or_wholly_wrong_recording_leaves_its_neighbours_alone(listen):
    silence, other = wav_bytes(np.zeros(RATE // 20, np.float32), RATE), said("Nobody expected so much rain this year.")
    pairs = [(TEXTS[0], silence), (TEXTS[1], said(TEXTS[1])), (TEXTS[2], other), (TEXTS[3], said(TEXTS[3]))]
    found = listen(pairs)
    assert [one.misread for one in found] == [True, False, True, False]
    assert (found[0].heard, found[0].mismatch > 0.5) == ("", True)
    assert "so much rain" in found[2].heard


@pytest.mark.slow
def test_a_recording_longer_than_a_window_is_checked_to_its_end(listen):
    def long_take(texts):
        return wav_bytes(np.concatenate([np.pad(samples(text), (0, 7 * RATE)) for text in texts]), RATE)

    text = " ".join(TEXTS)
    good, faulty = listen(
        [(text, long_take(TEXTS)), (text, long_take([*TEXTS[:3], "The children are in the garden."]))]
    )
    assert not good.misread
    assert faulty.missed == ("playing",)


def test_a_recording_that_has_gone_is_left_out_and_a_far_longer_text_is_misread(listen):
    (found,) = listen([(TEXTS[0], None), (" ".join(TEXTS * 20), said(TEXTS[0]))])
    assert found.misread
