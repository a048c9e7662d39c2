"""Who speaks: the share of speech that goes to the right speaker, and what finding out costs."""

import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np

from core.engines.install import installer
from core.engines.transcribe.speakers import find_speakers
from core.engines.transcribe.speech import scan
from core.engines.transcribe.voiceprints import Voiceprints, take_voiceprints
from tests.benchmarks import corpus as media
from tests.benchmarks.recognition import MODELS, hear


def share_right(lines, turns):
    """Of the time in which a line meets anyone's turn, with the best one-to-one match of speakers to people."""
    people = {name: np.zeros(max(end for _, end, _ in turns), bool) for _, _, name in turns}
    for start, end, name in turns:
        people[name][start:end] = True
    found = np.full(max(end for _, end, _ in turns), -1)
    for line in lines:
        found[line.start_ms : line.end_ms] = line.speaker
    size = max(len(people), found.max() + 1)
    agreed = np.array([[(person & (found == speaker)).sum() for speaker in range(size)] for person in people.values()])
    best = max(agreed[range(len(people)), match].sum() for match in permutations(range(size), len(people)))
    return 100 * float(best / (np.any(list(people.values()), axis=0) & (found >= 0)).sum())


def labelled_turns(path):
    rows = (line.split() for line in path.with_suffix(".rttm").read_text().splitlines())
    return [(int(float(row[3]) * 1000), int((float(row[3]) + float(row[4])) * 1000), row[7]) for row in rows]


def cases(corpus, scratch):
    readers = media.readers(corpus)
    joined = {}
    for count in range(1, 7):
        voices = [readers[(count + step) % len(readers)][count : count + 2] for step in range(count)]
        joined[f"Joined clips, {count}"] = media.join(media.taking_turns(voices) if count > 1 else readers[0])
    joined["Joined clips over music"] = media.over_music(joined["Joined clips, 3"], corpus / "music" / "vibe-ace.ogg")
    for name, programme in joined.items():
        turns = [(turn.start_ms, turn.end_ms, turn.clip.speaker) for turn in programme.turns]
        yield name, media.write_sound(scratch / "joined.wav", programme.samples), turns
    for path in sorted((corpus / "conversation").glob("*/*.wav")):
        yield f"{path.parent.name.capitalize()}, {path.stem}", path, labelled_turns(path)


def speaker_seconds(path):
    """Of CPU time, for all that recognition would not do without speakers."""
    scanned = list(scan([media.sound(path)]))
    start = time.process_time()
    find_speakers(Voiceprints.join([take_voiceprints(frames, found.voiced(), 0) for frames, found in scanned]), None)
    return time.process_time() - start


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--model", default="whisper-small")
    options = parser.parse_args()
    installer.install(MODELS, options.model)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, path, turns in cases(options.corpus, Path(folder)):
            start = time.process_time()
            lines = hear(path, options.model)
            spent = time.process_time() - start
            counts = len({name for _, _, name in turns}), len({line.speaker for line in lines})
            rows.append((name, *counts, share_right(lines, turns), 100 * speaker_seconds(path) / spent))
    media.print_table(["Recording", "People", "Speakers found", "Right %", "% of recognition's CPU time"], rows)


if __name__ == "__main__":
    main()
