import av
import numpy as np
import pytest

from core.media.clip_edges import ending_in_time
from core.media.export import export
from core.media.mastering import level_for, original_loudness
from core.media.plans import DubTrack, ExportPlan, Span
from core.media.probe import probe
from core.media.subtitles.embedded import read_track
from core.model.captions.track import Caption, CaptionTrack
from tests.support.clips import numbered_clip, numbers
from tests.support.media import RATE, level_db, read_channels, read_sound, silence, tone, write_sound
from tests.support.mixes import clip, metered, mix_plan


def decoded(path):
    return read_channels(path)[0]


def syllables(seconds, seed=0):
    """Bursts of a buzz, with peaks as far above their level as those of speech."""
    times = np.arange(round(seconds * RATE)) / RATE
    buzz = sum(np.cos(2 * np.pi * 130 * n * times + seed * n * n / 40) / n**0.7 for n in range(1, 25))
    return (0.04 * buzz * np.sin(2 * np.pi * 2 * times) ** 2).astype(np.float32)


def scene(folder, channels):
    music = np.column_stack([tone(5, 200 + 70 * number, 0.02) for number in range(channels)])
    source = write_sound(folder / "a.wav", music)
    return mix_plan(source, [clip(folder, syllables(1.5), 500), clip(folder, syllables(2, 1), 2500)], [(500, 2000)])


def exported(mix, format, lufs=None, **options):
    level = None if lufs is None else level_for(mix, format, options.get("span"), lufs, lambda _: None)
    path = mix.source.with_name(f"{options.get('stem', 'mix')}.{format}")
    export(ExportPlan((DubTrack("de", mix, level),), format, "en", **options), path, lambda _: None)
    return path


@pytest.mark.parametrize(
    ("channels", "format", "lufs", "span"),
    [(1, "m4a", -14, None), (2, "wav", -12.5, Span(300, 2300)), (6, "flac", -23, None), (6, "mp3", -14, None)],
)
def test_the_decoded_file_has_the_loudness_and_keeps_its_peaks(tmp_path, channels, format, lufs, span):
    measured, peak = metered(decoded(exported(scene(tmp_path, channels), format, lufs, span=span)))
    assert measured == pytest.approx(lufs, abs=0.5)
    assert peak <= -1


@pytest.mark.parametrize("channels", [1, 6])
def test_the_original_is_measured_as_a_meter_does(tmp_path, channels):
    mix = scene(tmp_path, channels)
    assert original_loudness(mix, None) == pytest.approx(metered(decoded(mix.source))[0], abs=0.1)


def test_silence_has_no_loudness_and_an_impossible_one_is_not_claimed(tmp_path):
    silent = mix_plan(write_sound(tmp_path / "silent.wav", silence(1)))
    assert original_loudness(silent, None) is level_for(silent, "wav", None, -14, lambda _: None) is None
    assert level_for(scene(tmp_path, 1), "wav", None, -5, lambda _: None).lufs < -6


@pytest.mark.parametrize(("lufs", "gain_db"), [(-11, 0), (None, 18)])
def test_the_stems_add_up_to_a_mix_that_is_limited(tmp_path, lufs, gain_db):
    plain = scene(tmp_path, 2)
    mix = mix_plan(plain.source, plain.recordings, dub_gain_db=gain_db)
    whole, dub, background = (decoded(exported(mix, "wav", lufs, stem=one)) for one in ("mix", "dub", "background"))
    assert np.abs(whole).max() == pytest.approx(0.79, abs=0.02)
    assert np.abs(whole - dub - background).max() < 3 / 32768


@pytest.mark.parametrize("format", ["wav", "flac", "mp3", "ogg", "m4a"])
def test_an_exact_length_holds_a_line_that_ran_past_the_end(tmp_path, format):
    source = write_sound(tmp_path / "a.wav", silence(1.237))
    mix = ending_in_time(mix_plan(source, [clip(tmp_path, tone(0.5), 1000)]))
    path = exported(mix, format, span=Span(0, 1237))
    with av.open(path) as container:
        stream = container.streams.audio[0]
        # FFmpeg decodes all of AAC's last frame, and leaves it to a player to stop where the track ends.
        samples = stream.duration if format == "m4a" else sum(frame.samples for frame in container.decode(stream))
    assert samples == 1237 * 48
    assert np.argmax(np.abs(read_sound(path)) > 0.02) / 48 == pytest.approx(737, abs=10)


def test_a_clip_holds_no_half_word_and_no_click(tmp_path):
    words = np.concatenate([part for _ in range(6) for part in (tone(0.4, 900), silence(0.2))])
    mix = mix_plan(write_sound(tmp_path / "a.wav", tone(5, 101, 0.5)), [clip(tmp_path, words, 500)], duck_db=0)
    span = Span(702, 3702)  # Inside the first word, and inside the last.
    dub = read_sound(exported(mix, "wav", span=span, stem="dub"))
    heard = np.flatnonzero(np.abs(dub) > 0.01) / 48 + span.start_ms
    assert (heard[0], heard[-1]) == pytest.approx((1100, 3300), abs=3)
    whole = read_sound(exported(mix, "wav", span=span))
    assert len(whole) == 3000 * 48 and level_db(whole[500:2000]) > -12
    assert np.abs(np.diff(np.pad(whole, 1)))[np.r_[:600, -600:0]].max() < 0.01


@pytest.mark.parametrize("format", ["mp4", "mkv"])
def test_a_clip_shifts_its_picture_sound_and_subtitles_alike(tmp_path, format):
    mix = mix_plan(numbered_clip(tmp_path / "a.mp4"), [clip(tmp_path, tone(0.5, 900), 2000)], mode="replace")
    captions = CaptionTrack("de", (Caption(0, 900, ("Vorher",)), Caption(2000, 3500, ("Mitte",))))
    path = exported(mix, format, span=Span(1200, 3000), subtitles=(captions,))
    assert numbers(path) == list(range(30, 75))
    assert probe(path).duration_ms == pytest.approx(1800, abs=45)
    assert np.argmax(np.abs(read_sound(path)) > 0.03) / 48 == pytest.approx(800, abs=25)
    (cue,) = read_track(path, 0).cues
    assert cue.text == "Mitte" and (cue.start_ms, cue.end_ms) == pytest.approx((800, 1800), abs=25)
