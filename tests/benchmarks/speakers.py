"""Who speaks: how often people are counted right, how much speech goes to the right one, and what finding out costs.

The corpus is split by speaker and by recording. Thresholds are chosen on the tuning half, and the other is reported.
"""

import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, permutations
from pathlib import Path
from unittest.mock import patch

import numpy as np

from core.engines.install import installer
from core.engines.transcribe.cue_speakers import cue_speakers
from core.engines.transcribe.cues import SpokenCue
from core.engines.transcribe.sentences import Word
from core.engines.transcribe.speakers import find_speakers
from core.engines.transcribe.speech import scan
from core.engines.transcribe.transcript import Transcript
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from tests.benchmarks import corpus as media
from tests.benchmarks import scenes
from tests.benchmarks.recognition import MODELS, hear
from tests.benchmarks.scenes import Scene, Turn


@dataclass(frozen=True)
class Half:
    readers: tuple[str, ...]
    conversations: tuple[str, ...]
    language: str
    """Each of this language's clips has one speaker."""
    narrations: tuple[str, ...]
    music: str


HALVES = {
    "tuning": Half(("1688", "1998", "2033"), ("sample", "trn04"), "es", ("bunny-voiceover",), "vibe-ace"),
    # The two meetings have the same people, so they stay together.
    "reported": Half(
        ("2414", "367", "533"), ("dev00", "dev01"), "de", ("nasa-webb", "moon-speech"), "hungarian-dance-5"
    ),
}
_LONGEST_REPLY_MS = 1200


class Transcriber:
    """Recognises a sound once, and keeps its timed words and the CPU time that they took in a folder."""

    def __init__(self, model, folder):
        self._model, self._folder = model, folder
        self.cpu_seconds = self.sound_seconds = 0

    def words(self, name, samples):
        path = self._folder / f"{name}.json"
        if not path.exists():
            start = time.process_time()
            with patch.object(Transcript, "add", autospec=True, side_effect=Transcript.add) as add:
                hear(media.write_sound(self._folder / "sound.wav", samples), self._model, language="en")
            words = [(word.start_ms, word.end_ms, word.text) for call in add.mock_calls for word in call.args[1]]
            path.write_text(json.dumps([time.process_time() - start, words]))
        spent, words = json.loads(path.read_text())
        self.cpu_seconds += spent
        self.sound_seconds += len(samples) / media.SPEECH_RATE
        return [Word(*word, "en") for word in words]

    def clips(self, reader):
        programme = media.join(reader, pause_s=1)
        words = self.words(reader[0].speaker, programme.samples)
        for turn in programme.turns:
            own = [word for word in words if turn.start_ms - 300 <= word.start_ms < turn.end_ms]
            first_ms = min(turn.start_ms, own[0].start_ms)
            samples = programme.samples[first_ms * scenes.PER_MS : max(turn.end_ms, own[-1].end_ms) * scenes.PER_MS]
            yield scenes.whole(samples, [scenes.moved(word, -first_ms) for word in own], turn.clip.speaker)


def labelled_turns(path):
    for row in map(str.split, path.with_suffix(".rttm").read_text().splitlines()):
        start_ms, length_ms = round(float(row[3]) * 1000), round(float(row[4]) * 1000)
        yield Turn(start_ms, start_ms + length_ms, row[7], length_ms < _LONGEST_REPLY_MS)


def cases(corpus, half, transcriber):
    readers = [list(transcriber.clips(one)) for one in media.readers(corpus) if one[0].speaker in half.readers]
    yield from scenes.from_readers(readers, media.sound(corpus / "music" / f"{half.music}.ogg"))
    narrations = [path for name in half.narrations for path in corpus.rglob(f"{name}.mp?")]
    for samples in map(media.sound, [*(clip.path for clip in media.clips(corpus, half.language)), *narrations]):
        # Only the count matters here, so every 0.4 s stands for a sentence.
        edges = range(0, len(samples) // scenes.PER_MS, 400)
        yield "One person, not a reader", scenes.whole(samples, [Word(*at, " A.", "en") for at in pairwise(edges)], "")
    for name in half.conversations:
        samples = media.sound(path := next(corpus.rglob(f"{name}.wav")))
        conversation = Scene(samples, transcriber.words(name, samples), list(labelled_turns(path)))
        yield f"{path.parent.name.capitalize()}, {name}", conversation
        yield from (("One person, not a reader", scene) for scene in scenes.alone(conversation))


def score(found, turns):
    """Speakers too many, the share of speech that is right, and whether each short reply is.

    `found` holds spans with their speakers, who are matched one to one with the people in the best way.
    """
    people, speakers = sorted({turn.person for turn in turns}), sorted({speaker for _, _, speaker in found})
    speaking = np.zeros((len(people), max(turn.end_ms for turn in turns)), bool)
    for turn in turns:
        speaking[people.index(turn.person), turn.start_ms : turn.end_ms] = True
    heard = np.full(speaking.shape[1], -1)
    for start_ms, end_ms, speaker in found:
        heard[start_ms:end_ms] = speakers.index(speaker)
    size = max(len(people), len(speakers))
    agreed = np.array([np.bincount(heard[own & (heard >= 0)], minlength=size) for own in speaking])
    match = max(permutations(range(size), len(people)), key=lambda match: agreed[range(len(people)), match].sum())
    right = agreed[range(len(people)), match].sum() / (speaking.any(axis=0) & (heard >= 0)).sum()
    replies = [
        np.bincount(own[own >= 0]).argmax() == match[people.index(turn.person)]
        for turn in turns
        if turn.is_reply and ((own := heard[turn.start_ms : turn.end_ms]) >= 0).any()
    ]
    return len(speakers) - len(people), right, replies


def by_cues(prints, turns, late_ms, loose_ms):
    """A cue for each turn, `late_ms` late, with each of its ends wrong by up to `loose_ms` more."""
    errors = np.random.default_rng(0).integers(-loose_ms, loose_ms + 1, (len(turns), 2)) + late_ms
    spans = np.maximum([(turn.start_ms, turn.end_ms) for turn in turns] + errors, 0)
    spans[:, 0] = np.maximum.accumulate(spans[:, 0])
    cues = [SpokenCue(start, max(end, start + 200)) for start, end in spans.tolist()]
    people = cue_speakers(prints, cues, None).people
    found = [(turn.start_ms, turn.end_ms, person) for turn, person in zip(turns, people, strict=True)]
    return score(sorted(found, key=lambda span: span[0] - span[1]), turns)  # A short turn lies over a long one.


def print_scores(title, scores):
    rows = []
    for kind, own in scores.items():
        extra, right, replies = zip(*own, strict=True)
        replies = [one for scene in replies for one in scene]
        counts = sum(one < 0 for one in extra), sum(one > 0 for one in extra)
        rows.append((kind, len(own), *counts, 100 * float(np.mean(right)), f"{sum(replies)} of {len(replies)}"))
    media.print_table([title, "Scenes", "Too few", "Too many", "Speech right %", "Short replies right"], rows)
    print()


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--model", default="whisper-small")
    parser.add_argument("--half", choices=HALVES, default="reported")
    parser.add_argument("--words", type=Path, help="a folder that keeps the recognised words for the next run")
    options = parser.parse_args()
    installer.install(MODELS, options.model)
    tables = defaultdict(lambda: defaultdict(list))
    cpu_seconds = sound_seconds = 0
    with tempfile.TemporaryDirectory() as folder:
        transcriber = Transcriber(options.model, options.words or Path(folder))
        for kind, scene in cases(options.corpus, HALVES[options.half], transcriber):
            blocks, start = list(scan([scene.samples])), time.process_time()
            firsts = np.cumsum([0, *(len(frames) for frames, _ in blocks)])
            parts = zip(blocks, firsts, strict=False)
            prints = Voiceprints.join([take_voiceprints(frames, found.voiced(), at) for (frames, found), at in parts])
            words = find_speakers(prints, None).label(scene.words)
            if len({turn.person for turn in scene.turns}) > 1:
                cpu_seconds += time.process_time() - start
                sound_seconds += len(scene.samples) / media.SPEECH_RATE
                tables["Cues"][kind].append(by_cues(prints, scene.turns, 0, 0))
                tables["Cues 0.5 s late, give or take 0.3"][kind].append(by_cues(prints, scene.turns, 500, 300))
            found = [(word.start_ms, word.end_ms, word.speaker) for word in words]
            tables["Recognised words"][kind].append(score(found, scene.turns))
    for title, scores in tables.items():
        print_scores(title, scores)
    share = cpu_seconds / sound_seconds / (transcriber.cpu_seconds / transcriber.sound_seconds)
    print(f"Telling several people apart takes {100 * share:.1f}% of recognition's CPU time.")


if __name__ == "__main__":
    main()
