import io
import threading
import wave

import av
import numpy as np
import pytest

from core.engines.install import samples
from core.engines.models.catalog import find_model
from core.errors import Code, DubroomError
from tests.support.models import download_server
from tests.support.samples import mp3


@pytest.fixture
def hub(monkeypatch):
    with download_server() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def fetch(voice="piper:de_DE-thorsten-medium", stop=None):
    return samples.fetch_sample(find_model(voice), stop or threading.Event())


def refusal(**options):
    with pytest.raises(DubroomError) as caught:
        fetch(**options)
    return caught.value


def seconds(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return file.getnframes() / file.getframerate()


def test_each_speaker_has_the_sample_of_their_number(hub):
    hub.files["speaker_1.mp3"] = mp3(2)
    wav = fetch("piper:de_DE-mls-medium:4536")
    assert [path for path, _ in hub.requests] == [
        "/rhasspy/piper-voices/resolve/main/de/de_DE/mls/medium/samples/speaker_1.mp3"
    ]
    assert seconds(wav) == pytest.approx(2, abs=0.1)


def test_quiet_and_loud_samples_are_heard_at_one_level(hub):
    levels = []
    for peak in (0.02, 0.8):
        hub.files["speaker_0.mp3"] = mp3(1, peak=peak)
        with av.open(io.BytesIO(fetch())) as file:
            levels.append(np.hstack([frame.to_ndarray() for frame in file.decode(audio=0)]).std())
    assert levels[0] == pytest.approx(levels[1], rel=0.1)


def test_a_long_sample_is_cut(hub):
    hub.files["speaker_0.mp3"] = mp3(40)
    assert seconds(fetch()) == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (None, "The publisher has no sample of Thorsten. Download the voice to hear it."),
        (b"<html>Sign in to this network</html>", "holds no sound"),
        (b"\0" * (samples.MOST_BYTES + 1), "too large for a sample"),
    ],
    ids=["missing", "not sound", "huge"],
)
def test_a_sample_that_cannot_be_played_says_why(hub, body, words):
    hub.files["speaker_0.mp3"] = body
    assert words in refusal().message


def test_a_voice_with_no_sample_asks_nobody(hub):
    assert "has no sample" in refusal(voice="espeak:de").message and not hub.requests


def test_a_failing_server_is_named(hub):
    hub.statuses.append(503)
    assert "127.0.0.1 answered with HTTP status 503" in refusal().message


def test_no_network_is_said(monkeypatch):
    with download_server() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
    assert "127.0.0.1 can't be reached" in refusal().message


@pytest.mark.parametrize(("limit", "stall_after"), [("_SILENCE_SECONDS", 100), ("MOST_SECONDS", None)])
def test_a_slow_server_is_given_up_on(hub, monkeypatch, limit, stall_after):
    hub.files["speaker_0.mp3"], hub.stall_after = mp3(1), stall_after
    monkeypatch.setattr(samples, limit, 0.3 if stall_after else 0)
    assert "too slow" in refusal().message


def test_a_sample_that_is_no_longer_wanted_stops(hub):
    hub.files["speaker_0.mp3"], stop = mp3(1), threading.Event()
    stop.set()
    assert refusal(stop=stop).code is Code.CANCELLED
