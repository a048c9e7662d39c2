"""What the user hears when an NVIDIA card can't be used. The driver and CTranslate2's errors are stand-ins."""

import pytest

import resources
from core.engines.models import loaded
from core.engines.transcribe import loading
from core.engines.transcribe.device import transcribe
from core.engines.transcribe.interface import TranscribeRequest
from core.notices import listening


@pytest.fixture
def notices_when_cuda_says(models, monkeypatch):
    def transcribe_twice(error):
        def fail(*_):
            raise RuntimeError(error)

        monkeypatch.setattr(loading, "_has_nvidia_driver", lambda: True)
        monkeypatch.setattr(loading, "_ctranslate", fail)
        heard, request = [], TranscribeRequest(source=resources.SAMPLE_VIDEO, model="whisper-tiny")
        with listening(heard.append):
            for _ in range(2):
                assert next(transcribe(request, models)).language == "es"
        return heard

    loaded.unload(("recogniser",))
    yield transcribe_twice
    loaded.unload(("recogniser",))


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("Library libcublas.so.12 is not found or cannot be loaded", "version 12 of NVIDIA's CUDA Toolkit"),
        ("CUDA failed with error out of memory", "choose a smaller model"),
    ],
)
def test_each_job_that_leaves_the_card_unused_is_told_the_remedy(notices_when_cuda_says, error, remedy):
    first, second = notices_when_cuda_says(error)
    assert first == second
    assert first.code == "graphicsCardUnused"
    assert remedy in first.message


def test_a_driver_without_a_card_is_not_mentioned(notices_when_cuda_says):
    assert notices_when_cuda_says("CUDA failed with error no CUDA-capable device is detected") == []
