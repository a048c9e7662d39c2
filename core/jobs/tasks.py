"""What the dubbing steps run in the worker. Imports are deferred, so that the app never loads a model's libraries."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from core.engines.catalog import recognisers
from core.engines.folder import ModelFolder
from core.engines.transcribe.interface import Heard, TranscribeRequest
from core.engines.translate.interface import TranslateRequest, Translation
from core.engines.voice.interface import Spoken, Utterance
from core.errors import Notice
from core.media.plans import ExportPlan, MixPlan


def transcribe(request: TranscribeRequest, models: ModelFolder) -> Iterator[Heard]:
    from core.engines.transcribe import device

    return device.transcribe(request, models)


def translate(request: TranslateRequest, models: ModelFolder) -> Iterator[list[Translation]]:
    from core.engines.translate import device

    return device.translate(request, models)


def speak(utterances: Sequence[Utterance], models: ModelFolder) -> Iterator[Spoken]:
    from core.engines.voice import device

    return device.speak(utterances, models)


def export(plan: ExportPlan, destination: Path, progress: Callable[[float], None]) -> tuple[Notice, ...]:
    from core.media import export

    return export.export(plan, destination, progress)


def load_recogniser(model_id: str, models: ModelFolder) -> None:
    from core.engines.transcribe import loading

    loading.load_engine(models, model_id or recognisers()[0].id)


def unload(kinds: tuple[str, ...]) -> None:
    from core.engines import loaded

    loaded.unload(kinds)


def measure_source(plan: MixPlan) -> None:
    """For the export's loudness and the timeline's waveform."""
    from core.media import mixer

    mixer.prepare(plan)


def load_translator(model_id: str, models: ModelFolder) -> None:
    from core.engines.translate import device

    device.load(model_id, models)


def load_voice(model_id: str, models: ModelFolder) -> None:
    from core.engines.voice import device

    device.load(model_id, models)
