"""A recogniser that hears a script in any sound, a stretch at a time, so that a first dub has many portions at once."""

from core.engines.engine import RECOGNISER, Engine, Engines
from core.engines.transcribe.interface import Heard, HeardLine
from core.model.job import MODELS

STEP_MS = 5000
DURATION_MS = 150_000
_BATCH_MS = 30_000
_PITCHES_HZ = (110.0, 210.0, 180.0)


def _speaker_at(start_ms):
    """Two people take turns, and a third has the last lines."""
    return 2 if start_ms >= DURATION_MS - 2 * STEP_MS else start_ms // STEP_MS % 2


class ScriptedRecogniser(Engine):
    def check(self):
        pass

    def run(self, request, host, answers):
        stretch, language = request.stretch, request.language or "en"
        first_ms = max(stretch.first_ms // _BATCH_MS * _BATCH_MS if stretch else 0, request.resume_ms)
        limit_ms = stretch.limit_ms if stretch else DURATION_MS
        while first_ms < limit_ms:
            done_ms = min((first_ms // _BATCH_MS + 1) * _BATCH_MS, limit_ms)
            starts = (start_ms for start_ms in range(500, done_ms, STEP_MS) if start_ms >= first_ms)
            lines = (
                HeardLine(at, at + 3000, f"Heard in {language} at {at}.", language, _speaker_at(at)) for at in starts
            )
            yield Heard(language, tuple(lines), done_ms, done_ms / DURATION_MS, _PITCHES_HZ, first_ms)
            first_ms = limit_ms if stretch and done_ms > stretch.enough_ms else done_ms


def use_scripted_recogniser(monkeypatch):
    recogniser, get = ScriptedRecogniser(RECOGNISER, "whisper-tiny", "Script", MODELS), Engines.get
    monkeypatch.setattr(
        Engines, "get", lambda self, kind, name: recogniser if kind is RECOGNISER else get(self, kind, name)
    )
