"""Taking the voiceprints of all the speech in a file. Only the worker imports it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.engines.transcribe.identity import TimedVoiceprints
from core.engines.transcribe.speech import FRAME_MS, scan
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from core.media.decode import speech_blocks


def listen(source: Path, audio_track: int | None) -> Iterator[int | bytes]:
    """Yields how far it has listened, in milliseconds, and at last the bytes of the file's `TimedVoiceprints`."""
    parts, first = [], 0
    for frames, found in scan(speech_blocks(source, audio_track)):
        parts.append(take_voiceprints(frames, found.voiced(), first))
        yield (first := first + len(frames)) * FRAME_MS
    if parts:
        prints = Voiceprints.join(parts)
        yield TimedVoiceprints(prints.spans_ms, prints.vectors.astype(np.float16), prints.backgrounds_db).to_bytes()
