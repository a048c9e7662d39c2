"""The real network on a synthetic voice over synthetic backgrounds, heard through the mixer."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from core.engines.install import installer
from core.engines.models.folder import ModelFolder
from core.engines.models.packages import SPLEETER
from core.engines.separate import device
from core.engines.separate.interface import SeparateRequest
from core.engines.separate.masks import background_mask
from core.engines.separate.spleeter import BINS, FILE, FRAMES, Spleeter
from core.errors import DubroomError
from core.media.decode import SPEECH_RATE
from core.media.mixer import Mixer
from core.media.plans import Separation, Span
from core.media.separation_cache import PIECE_MS, REACH_MS
from core.media.waveform import waveform
from tests.core.engines.transcribe.conftest import say  # noqa: F401
from tests.support.media import RATE, level_db, read_sound, tone, tone_db, write_wav
from tests.support.mixes import mix_plan
from tests.support.models import real_models

SECONDS = 16
LINES = [(2000, 5000), (9500, 12500)]
"""The second crosses from one piece into the next."""


@pytest.fixture(scope="module")
def voice(say, tmp_path_factory):  # noqa: F811
    said = say("The keeper of the lighthouse counts the passing ships every single evening.")
    said = read_sound(write_wav(tmp_path_factory.mktemp("voice") / "said.wav", said, SPEECH_RATE))[: 3 * RATE]
    sound = np.zeros(SECONDS * RATE, np.float32)
    for start_ms, _ in LINES:
        sound[start_ms * 48 :][: len(said)] = said * 10 ** ((-26 - level_db(said)) / 20)
    return sound


def music(db=-36):
    """Plucked chords over a bass."""
    notes = [sum(tone(0.5, root * step) for step in (1, 2, 4, 5, 6, 8)) for root in (55, 73.4, 65.4, 82.4)]
    sound = np.resize(
        np.concatenate([note * np.exp(-3 * np.arange(len(note)) / RATE) for note in notes]), SECONDS * RATE
    )
    return sound * 10 ** ((db - level_db(sound)) / 20)


def noise(db):
    sound = np.convolve(np.random.default_rng(1).normal(size=SECONDS * RATE), np.ones(6), "same")
    return sound * 10 ** ((db - level_db(sound)) / 20)


def planned(tmp_path, sound, lines=LINES, **options):
    source = write_wav(tmp_path / "source.wav", sound if sound.ndim == 2 else np.column_stack([sound, sound]))
    return mix_plan(
        source, speech=lines, mode="auto", separation=Separation(real_models().version(SPLEETER)), **options
    )


def separated(plan):
    list(device.separate(SeparateRequest(SPLEETER, plan.source, None, plan.cache, plan.speech), real_models()))
    return plan


def heard(plan, *span):
    return np.concatenate(list(Mixer(plan).blocks(*span)))[:, 0]


def during(sound, *spans):
    return np.concatenate([sound[start * 48 : end * 48] for start, end in spans])


def share_db(sound, part):
    """How much of `part` is in `sound` under the lines."""
    sound, part = during(sound, *LINES), during(part, *LINES)
    return 20 * np.log10(abs((sound * part).sum() / (part * part).sum()) + 1e-9)


def pieces(plan):
    return sorted(plan.cache.glob("background-*/*"))


@pytest.fixture
def no_network(monkeypatch):
    monkeypatch.setattr(Spleeter, "voice_shares", lambda *_: pytest.fail("The network ran."))


def test_the_voice_goes_and_the_music_stays_and_nothing_else_changes(tmp_path, voice):
    plan = separated(planned(tmp_path, voice + music()))
    sound, away = heard(plan), [(0, 1800), (5320, 9300), (12820, 16000)]
    assert share_db(sound - music(), voice) < -25
    assert level_db(during(sound, *LINES)) == pytest.approx(level_db(during(music(), *LINES)), abs=1.5)
    assert share_db(sound, music()) > -3
    assert np.array_equal(during(sound, *away), during(read_sound(plan.source), *away))
    for span in (1777, 2100), (10_900, 11_500), (12_345, 13_000):
        np.testing.assert_allclose(heard(plan, *span), during(sound, span), atol=1e-6)


def test_a_voice_in_a_room_needs_no_network_and_leaves_the_room_unbroken(tmp_path, voice, no_network):
    room = noise(-60)
    room[: RATE * 3 // 4] = 0  # An editor has left some digital silence at the start.
    sound = heard(separated(planned(tmp_path, voice + room, LINES[:1])))
    levels = [level_db(sound[first : first + 2400]) for first in range(RATE, 6 * RATE, 2400)]
    assert -62.5 < min(levels) < max(levels) < -58.5


def test_a_voice_over_digital_silence_leaves_a_faint_room(tmp_path, voice):
    assert -75 < level_db(during(heard(separated(planned(tmp_path, voice, LINES[:1]))), LINES[0])) < -69


def test_effects_keep_their_level_under_the_lines(tmp_path, voice):
    sound = heard(separated(planned(tmp_path, voice + noise(-36))))
    assert level_db(during(sound, *LINES)) == pytest.approx(-36, abs=2)


def test_a_voice_on_one_side_goes_too(tmp_path, voice):
    sound = heard(separated(planned(tmp_path, np.column_stack([voice + music(), music()]))))
    assert share_db(sound - music(), voice) < -25


def test_faint_sounds_that_come_and_go_are_not_taken_for_the_room(tmp_path, voice):
    knocks = tone(SECONDS, 130, 0.01) * (np.arange(len(voice)) % (RATE // 2) < RATE // 5)
    assert share_db(heard(separated(planned(tmp_path, voice + knocks + noise(-70)))), knocks) > -6


def test_rumble_and_a_voices_highest_octave_go_too(tmp_path, voice):
    spectrum, khz = np.fft.rfft(voice), 1000 * SECONDS
    sibilance = np.fft.irfft(np.pad(spectrum[6 * khz : 8 * khz], (13 * khz, 0)), len(voice))
    sound = heard(separated(planned(tmp_path, voice + sibilance + music() + tone(SECONDS, 15, 0.02))))
    assert share_db(sound, sibilance) < -20
    assert tone_db(during(sound, LINES[0]), 15) < -70


def test_a_line_whose_voice_the_network_misses_is_ducked(tmp_path, voice, monkeypatch):
    monkeypatch.setattr(Spleeter, "voice_shares", lambda *_: np.zeros((FRAMES, BINS), np.float32))
    assert share_db(heard(separated(planned(tmp_path, voice + music()))), voice) == pytest.approx(-18, abs=1)


def test_what_swells_with_the_voice_is_lowered():
    """The network has found the upper part of each syllable, and missed the lower."""
    powers, shares = np.ones((FRAMES, BINS), np.float32), np.zeros((FRAMES, BINS), np.float32)
    spoken = np.arange(FRAMES) % 64 < 24
    powers[spoken, 20:50], powers[spoken, 100:300], shares[spoken, 100:300] = 100, 1000, 1
    mask = background_mask(powers, shares)
    assert np.median(mask[spoken, 30]) < 0.3
    assert np.median(mask[~spoken, 30]) > 0.95


def test_lines_that_are_kept_or_not_yet_dubbed_keep_their_voice(tmp_path, voice):
    plan = planned(tmp_path, voice + music(), [(2000, 3000), (3200, 5000), (9500, 11000)], kept=[(11000, 12500)])
    sound, own = heard(separated(replace(plan, undubbed=(Span(3000, 3200),)))), [(3000, 3200), (11000, 12500)]
    assert np.array_equal(during(sound, *own), during(read_sound(plan.source), *own))


def test_the_preview_ducks_until_a_piece_exists_and_an_export_makes_it(tmp_path, voice):
    plan = planned(tmp_path, voice + music())
    mixer = Mixer(plan)
    np.testing.assert_allclose(heard(plan), heard(replace(plan, mode="duck")), atol=1e-6)
    whole = heard(separated(plan))
    assert np.array_equal(np.concatenate(list(mixer.blocks()))[:, 0], whole)

    second = pieces(plan)[1]
    second.write_bytes(second.read_bytes()[:500])
    partly = heard(plan)
    assert np.array_equal(during(partly, (0, PIECE_MS - REACH_MS)), during(whole, (0, PIECE_MS - REACH_MS)))
    assert level_db(during(partly, (PIECE_MS, 12500))) == pytest.approx(
        level_db(during(voice + music(), (PIECE_MS, 12500))) - 18, abs=0.1
    )

    make = partial(device.remake, SPLEETER, real_models(), False)
    exported = replace(plan, separation=replace(plan.separation, make=make))
    assert np.array_equal(heard(exported), whole)
    shutil.rmtree(plan.cache)
    plan.cache.write_text("This is in the folder's way, so nothing can be cached.")
    assert np.array_equal(heard(exported), whole)


def test_only_pieces_under_lines_are_made_and_only_once(tmp_path, voice):
    plan = separated(planned(tmp_path, voice + music(), LINES[:1]))
    (first,) = pieces(plan)
    written = first.stat().st_mtime_ns
    first.with_name(".0a1b.dubroom-part").write_bytes(b"left by a process that was killed")
    separated(replace(plan, speech=(Span(2500, 5000), Span(13000, 14000))))
    assert ([path.name for path in pieces(plan)], first.stat().st_mtime_ns) == (["0.npz", "1.npz"], written)
    assert first.stat().st_size < 200_000


def test_another_source_or_model_does_not_get_these_masks(tmp_path, voice):
    plan = separated(planned(tmp_path, voice + music(), LINES[:1]))
    for other in replace(plan, separation=Separation("other")), planned(tmp_path, voice + music(-30), LINES[:1]):
        np.testing.assert_allclose(heard(other), heard(replace(other, mode="duck")), atol=1e-6)


def test_the_waveform_tells_the_voice_from_the_music(tmp_path, voice):
    plan = planned(tmp_path, voice + music(), LINES[:1])
    read = partial(waveform, plan.source, None, plan.cache, model_version=plan.separation.model_version)
    before = read()
    assert not before.voice(0, 16000, 16).any()
    assert np.array_equal(before.music(0, 16000, 16), before.peaks(0, 16000, 16))
    separated(plan)
    voices, musics = read().voice(0, 8000, 8), read().music(0, 8000, 8)
    assert voices[2:5].min() > 2 * musics[2:5].max()
    assert voices[[0, 6, 7]].max() < musics[[0, 6, 7]].min() / 2


def test_the_model_installs_from_a_folder_unless_it_is_damaged(tmp_path):
    models = ModelFolder(tmp_path / "models")
    folder = shutil.copytree(real_models().path(SPLEETER), tmp_path / "download")
    assert installer.install_from(models, folder) == SPLEETER
    (folder / FILE).write_bytes(b"not a network")
    with pytest.raises(DubroomError, match="damaged"):
        installer.install_from(models, folder)
    assert models.path(SPLEETER)
