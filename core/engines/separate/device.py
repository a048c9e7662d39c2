"""Separation on this computer, one piece of the source at a time, so memory does not grow with its length."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from core.engines.models.folder import ModelFolder
from core.engines.models.loaded import LoadedModels, unload
from core.engines.separate.interface import SeparateRequest, voice_lowered
from core.engines.separate.masks import RUMBLE_BINS, background_mask, make_up, treble_mask
from core.engines.separate.room import is_only_room, room_tone
from core.engines.separate.spleeter import BINS, FRAMES, Spleeter
from core.errors import Code, DubroomError
from core.media.decode import downmixed_blocks, stereo
from core.media.loudness import PER_MS, RATE
from core.media.probe import probe
from core.media.samples import Samples
from core.media.separation_cache import MASK_STEPS, PIECE_FRAMES, PIECE_MS, Piece, Pieces
from core.media.spectrogram import SoundReader, analyse, samples_under
from core.notices import notify

_CONTEXT_FRAMES = (FRAMES - PIECE_FRAMES) // 2
_CONTEXT_MS = 500
_loaded = LoadedModels[Spleeter]("separator", 1)


def load(model_id: str, models: ModelFolder) -> Spleeter:
    return _loaded.get(model_id, models.path(model_id), Spleeter)


def separate(request: SeparateRequest, models: ModelFolder) -> Iterator[float]:
    pieces = Pieces(request.source, request.audio_track, request.cache, models.version(request.model))
    if numbers := pieces.missing(request.speech):
        pieces.tidy()
    for done, _ in enumerate(_made(pieces, numbers, partial(load, request.model, models)), 1):
        yield done / len(numbers)
    unload(("separator",))  # It holds 400 MB once it has run, and loads again in a moment.


def remake(model_id: str, models: ModelFolder, may_duck: bool, pieces: Pieces, number: int) -> Piece | None:
    """For an export that finds a piece missing."""
    try:
        return next(_made(pieces, [number], partial(load, model_id, models)))
    except DubroomError as error:
        if not may_duck or error.code not in (Code.MODEL_DAMAGED, Code.MODEL_NOT_INSTALLED):
            raise
        notify(voice_lowered(model_id))
        return None


def separate_piece(sound: Samples, network: Callable[[], Spleeter]) -> Piece:
    """`sound` is the stereo under FRAMES frames. The network is loaded and run only if it holds more than a room."""
    spectra = analyse(sound)
    magnitudes = np.abs(spectra[..., :BINS])
    powers = np.square(magnitudes).mean(axis=0)
    is_alone = is_only_room(powers)
    room = room_tone(spectra, powers, is_alone)
    room[:, :RUMBLE_BINS] = 0
    floor = room.sum(axis=0)[:BINS]
    if is_alone:
        mask, gains = np.zeros_like(powers), np.ones(FRAMES, np.float32)
        voice = np.maximum(powers.sum(axis=1) - floor.sum(), 0)
    else:
        shares = network().voice_shares(magnitudes)
        mask = background_mask(powers, shares)
        gains, voice = make_up(powers, mask, floor), (np.square(shares) * powers).sum(axis=1)
    rest = (np.square(mask) * powers + (1 - np.square(mask)) * np.minimum(floor, powers)).sum(axis=1)
    steps = np.rint(np.column_stack([mask, treble_mask(powers, mask)]) * MASK_STEPS).astype(np.uint8)
    own = slice(_CONTEXT_FRAMES, -_CONTEXT_FRAMES)
    return Piece(steps[own], gains[own], room, np.array([voice, rest], np.float32)[:, own])


def _made(pieces: Pieces, numbers: list[int], network: Callable[[], Spleeter]) -> Iterator[Piece]:
    """Each run of neighbouring pieces is decoded in one pass."""
    length = probe(pieces.source).duration_ms * PER_MS
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        start_ms, end_ms = run[0] * PIECE_MS - _CONTEXT_MS, (run[-1] + 1) * PIECE_MS + _CONTEXT_MS
        blocks = downmixed_blocks(pieces.source, pieces.track, RATE, stereo, start_ms, end_ms)
        source = SoundReader(blocks, start_ms * PER_MS)
        for number in run:
            first_frame = number * PIECE_FRAMES - _CONTEXT_FRAMES
            start, end = samples_under(first_frame, first_frame + FRAMES)
            piece = separate_piece(_mirrored(source.read(start, end), -start, length - start), network)
            pieces.write(number, piece)
            yield piece


def _mirrored(sound: Samples, start: int, end: int) -> Samples:
    """The silence before the source's start and after its end would be taken for its room."""
    start, end = max(start, 0), min(end, sound.shape[1])
    return np.pad(sound[:, start:end], ((0, 0), (start, sound.shape[1] - end)), "symmetric") if start < end else sound
