"""Six speakers dubbed with one man's and one woman's voice: are they told apart again, and what does a shift cost?

The spacing is chosen with `--tune`, on two other voices and other text. The reported run exports one project twice, as
it is cast and with every shift at 0. It needs `pip install speechmos librosa requests`, and takes a few minutes.

The casting rules were written with the six LibriSpeech readers at hand. `--people fleurs` shaped none of them.
"""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.commands.access import GrantPath
from core.commands.bus import Bus
from core.commands.command_line import AwaitJob
from core.commands.dubs.existing_projects import DubProject
from core.commands.dubs.new_projects import StartDub
from core.commands.exports import ExportProject
from core.commands.projects.settings import EditProject, UpdateSpeaker
from core.engines.install import installer
from core.engines.transcribe.speakers import find_speakers
from core.engines.transcribe.speech import scan
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from core.engines.voice.device import speak
from core.library import Library
from core.media.plans import Cue
from core.model.speech import Utterance
from tests.benchmarks import corpus as media
from tests.benchmarks.recognition import MODELS, error_rate, hear
from tests.benchmarks.scenes import Turn
from tests.benchmarks.speakers import score
from tests.support.captions import written

TUNING = ("piper:en_US-norman-medium", "piper:en_US-kristin-medium")
REPORTED = ("piper:en_US-john-medium", "piper:en_US-ljspeech-medium")
_SPACINGS = ((-1, 0, 1), (-3, -1, 1), (-2, 0, 2), (-1, 1, 3), (-3, 0, 3))
_ROUNDS = ((0, 1, 2), (3, 4, 5), (0, 2, 4, 5), (0, 1, 2, 3, 4, 5))
_FLEURS = ("de-003", "de-004", "es-004", "es-000", "de-006", "es-007")
"""Three low and three high voices, of different people by their voiceprints."""
_MOS_SAMPLES = round(9.5 * media.SPEECH_RATE)
"""DNSMOS judges about nine seconds at a time."""


def news(corpus, shortest, longest):
    lines = (corpus / "parallel_text" / "ntrex.en.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if shortest < len(line) < longest]


def librispeech(corpus, count):
    readers = ([one for one in own if 30 < len(one.text) < 190][:count] for own in media.readers(corpus))
    return [[replace(one, text=one.text.capitalize() + ".") for one in own] for own in readers]


def fleurs(corpus, count):
    """Each person's one clip is heard again and again, and is dubbed with another line of news each time."""
    texts = iter(news(corpus, 124, 170))
    paths = {name: corpus / "speech_other" / name[:2] / f"fleurs-{name}.ogg" for name in _FLEURS}
    return [[media.Clip(path, next(texts), "en", name) for _ in range(count)] for name, path in paths.items()]


PEOPLE = {"librispeech": librispeech, "fleurs": fleurs}


def tune(corpus, scratch):
    texts = news(corpus, 70, 125)
    utterances = [
        Utterance(f"{voice[12:]} {shift} {number}", texts[6 * (shift + 3) + number], "en", voice, pitch_shift=shift)
        for voice in TUNING
        for shift in range(-3, 4)
        for number in range(6)
    ]
    for spoken in speak(utterances, MODELS):
        (scratch / f"{spoken.key}.wav").write_bytes(spoken.wav)
    rows = []
    for shifts in _SPACINGS:
        people = [f"{voice[12:]} {shift}" for shift in shifts for voice in TUNING]
        scenes = (
            [media.Clip(scratch / f"{one} {n}.wav", "", "en", one) for n in own for one in people] for own in _ROUNDS
        )
        rows.append((shifts, *(100 * told_apart(media.join(scene)) for scene in scenes)))
    media.print_table(["Shifts", *(f"Speech right %, {len(own)} lines each" for own in _ROUNDS)], rows)


def told_apart(programme):
    blocks = list(scan([programme.samples]))
    parts = zip(blocks, np.cumsum([0, *(len(frames) for frames, _ in blocks)]), strict=False)
    prints = Voiceprints.join([take_voiceprints(frames, found.voiced(), at) for (frames, found), at in parts])
    speakers, turns = find_speakers(prints, None), turns_of(programme)
    found = [(one.start_ms, one.end_ms, speakers.evidence(one.start_ms, one.end_ms).argmax()) for one in turns]
    return float(score(found, turns)[1])


def turns_of(programme):
    return [Turn(one.start_ms, one.end_ms, one.clip.speaker, False) for one in programme.turns]


def exports(programme, voices, folder):
    """Writes matched.wav and unshifted.wav. The speakers and their pitches are found in the sound, as for any dub."""
    for voice in voices:
        shutil.copytree(MODELS.path(voice), folder / "models" / MODELS.path(voice).name)
    os.environ["DUBROOM_MODELS"] = str(folder / "models")
    source, subtitles = media.write_sound(folder / "source.wav", programme.samples), folder / "lines.srt"
    cues = [Cue(one.start_ms, one.end_ms, one.clip.text) for one in programme.turns]
    subtitles.write_text(written(cues), encoding="utf-8")
    with Library(folder / "library") as library:
        bus = Bus(library)

        def finish(command):
            accepted = bus.call(command).data
            job = bus.call(AwaitJob(job_id=accepted.job_id)).data
            assert job.state == "succeeded", job.error
            return accepted.project_id

        for path in (source, subtitles):
            bus.call(GrantPath(path=str(path)))
        inputs = {"video_path": str(source), "translation_path": str(subtitles), "target_language": "en"}
        project_id = finish(StartDub(**inputs, audio_mode="replace", installed_only=True))
        finish(ExportProject(project_id=project_id, output_path=str(folder / "matched.wav")))
        project = library.projects.get(project_id)
        parts = [(one, project.dub.part(one.id)) for one in project.speakers.values()]
        rows = [(one.name, one.pitch_hz, part.voice, part.pitch_shift) for one, part in parts]
        media.print_table(["Speaker", "Hz", "Voice", "Shift"], rows)
        plain = [UpdateSpeaker(name=one.name, pitch_shift=0) for one, _ in parts]
        bus.call(EditProject(project_id=project_id, speakers=plain))
        finish(DubProject(project_id=project_id, installed_only=True))
        finish(ExportProject(project_id=project_id, output_path=str(folder / "unshifted.wav")))


def judged(path, programme, model):
    from speechmos import dnsmos  # deferred: tuning does without it

    lines, samples = hear(path, model, language="en"), media.sound(path).clip(-1, 1)
    extra, right, _ = score([(one.start_ms, one.end_ms, one.speaker) for one in lines], turns_of(programme))
    pieces = samples[: len(samples) // _MOS_SAMPLES * _MOS_SAMPLES].reshape(-1, _MOS_SAMPLES)
    quality = np.mean([dnsmos.run(piece, media.SPEECH_RATE)["ovrl_mos"] for piece in pieces])
    people = len({one.clip.speaker for one in programme.turns})
    return path.stem, people + extra, 100 * float(right), error_rate(programme.text, lines), float(quality)


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--model", default="whisper-small")
    parser.add_argument("--voices", nargs=2, default=REPORTED)
    parser.add_argument("--people", choices=PEOPLE, default="librispeech")
    parser.add_argument("--lines", type=int, default=5, help="for each speaker")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the exports for the next run")
    options = parser.parse_args()
    for model in TUNING if options.tune else (*options.voices, options.model):
        installer.install(MODELS, model)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if options.tune:
            return tune(options.corpus, folder)
        programme = media.join(media.taking_turns(PEOPLE[options.people](options.corpus, options.lines)))
        if not (folder / "unshifted.wav").exists():
            exports(programme, options.voices, folder)
        rows = [judged(folder / f"{name}.wav", programme, options.model) for name in ("matched", "unshifted")]
    print(f"\n{programme.seconds:.0f} s, {len(programme.text.split())} words")
    return media.print_table(["Export", "Speakers heard", "Speech right %", "WER %", "DNSMOS"], rows)


if __name__ == "__main__":
    main()
