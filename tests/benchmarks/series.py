"""The cast, known by voice: how much speech has the right name over five episodes, and whether a guest takes one.

Each season is cut from one half of the corpus, as `speakers.py` divides it. Thresholds are chosen on the tuning half,
and the other is reported. Every episode has other clips than the rest, in a new order, and two of the five lie over
music. A person names the speakers of the first episode, and corrects nothing after that.
"""

import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.commands.access import GrantPath
from core.commands.dubs.new_projects import CreateProject
from core.commands.projects.settings import EditProject, RenameSpeaker
from core.commands.series.editing import ChangeSeries
from core.jobs.worker import Worker
from core.library import Library
from tests.benchmarks import corpus as media
from tests.benchmarks.speakers import HALVES
from tests.support.jobs import succeeded

EPISODES = 5
GUEST = "guest"


def seasons(corpus, half, rounds):
    """Each season's kind and programmes. In one, the three readers are the cast. In the others, one is a guest."""
    readers = [clips for clips in media.readers(corpus) if clips[0].speaker in half.readers]
    strangers = [replace(clip, speaker=GUEST) for clip in media.clips(corpus, half.language)]
    random = np.random.default_rng(0)
    for _ in range(rounds):
        for left_out in (None, *range(len(readers))):
            cast = [random.permutation(clips) for number, clips in enumerate(readers) if number != left_out]
            guests = strangers if left_out is None else [replace(one, speaker=GUEST) for one in readers[left_out]]
            guests, over_music = random.permutation(guests), random.permutation(EPISODES)[:2]
            programmes = []
            for episode in range(EPISODES):
                clips = [clip for own in cast for clip in own[2 * episode : 2 * episode + 2]]
                clips += list(guests[2 * episode : 2 * episode + 1 + (left_out is not None)]) if episode else []
                programme = media.join(random.permutation(clips), peaks_db=random.uniform(-9, -3, len(clips)).tolist())
                if episode in over_music:
                    music = corpus / "music" / f"{half.music}.ogg"
                    programme = media.over_music(programme, music, below_db=random.choice([10, 15]))
                programmes.append((programme, episode in over_music))
            yield (
                "Three readers, and strangers" if left_out is None else "Two readers, and the third as guest",
                programmes,
            )


def write_cues(path, programme):
    def stamp(ms):
        return f"00:{ms // 60_000:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    cues = (f"{stamp(one.start_ms)} --> {stamp(one.end_ms)}\nSomebody says this.\n" for one in programme.turns)
    path.write_text("\n".join(f"{number}\n{cue}" for number, cue in enumerate(cues, 1)), encoding="utf-8")
    return str(path)


def speech_by_name(project, programme):
    """How many seconds of each person's speech have each name."""
    seconds = Counter()
    for line in project.transcript.values():
        for turn in programme.turns:
            shared_ms = min(turn.end_ms, line.spoken_end_ms) - max(turn.start_ms, line.spoken_start_ms)
            seconds[turn.clip.speaker, project.speakers[line.speaker_id].name] += max(shared_ms, 0) / 1000
    return +seconds


def name_the_cast(library, project, programme):
    """Each person's name goes to the speaker who has most of their speech."""
    renames = {}
    for (person, name), _ in speech_by_name(project, programme).most_common():
        if name not in renames and person not in renames.values():
            renames[name] = person
    speakers = [RenameSpeaker(name=name, new_name=person) for name, person in renames.items()]
    library.bus.call(EditProject(project_id=project.id, speakers=speakers))


def dub_season(library, folder, programmes, model):
    """Yields whether each episode after the first lies over music, and its speech by person and name."""
    series = library.bus.call(ChangeSeries(name="Season")).data.series
    for number, (programme, has_music) in enumerate(programmes):
        video = media.write_sound(folder / f"{series.id}-{number}.wav", programme.samples)
        lines = {"model": model} if model else {"transcript_path": write_cues(video.with_suffix(".srt"), programme)}
        job = succeeded(
            library, CreateProject(video_path=str(video), source_language="en", series_id=series.id, **lines)
        )
        project = library.projects.get(job.project_id)
        if number:
            yield has_music, speech_by_name(project, programme)
        else:
            name_the_cast(library, project, programme)


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--half", choices=HALVES, default="reported")
    parser.add_argument("--rounds", type=int, default=2, help="each has four seasons")
    parser.add_argument("--model", default="", help="an installed recogniser (default: the lines come from cues)")
    parser.add_argument("--errors", action="store_true", help="print each episode that has a wrong name")
    options = parser.parse_args()
    totals = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as root, closing(Worker()) as worker:
        folder = Path(root) / "videos"
        folder.mkdir()
        with Library(Path(root) / "library", worker=worker) as library:
            library.bus.call(GrantPath(path=str(folder)))
            for kind, programmes in seasons(options.corpus, HALVES[options.half], options.rounds):
                cast = {turn.clip.speaker for turn in programmes[0][0].turns}
                for has_music, seconds in dub_season(library, folder, programmes, options.model):
                    wrong = {
                        (person, name): time
                        for (person, name), time in seconds.items()
                        if name != person and (person in cast or name in cast)
                    }
                    as_cast = sum(time for (person, _), time in wrong.items() if person == GUEST)
                    as_guest = sum(time for (person, _), time in seconds.items() if person == GUEST)
                    figures = Counter(episodes=1, all=seconds.total(), wrong=sum(wrong.values()))
                    figures["misnamed"] = as_cast > as_guest / 4
                    for row in (kind, "Over music" if has_music else "With no music", "All"):
                        totals[row].update(figures)
                    if wrong and options.errors:
                        print(kind, has_music, {pair: round(time, 1) for pair, time in seconds.items()})
    media.print_table(
        ("Episodes 2 to 5", "Count", "Speech rightly named, %", "Guests with a cast member's name"),
        [(row, one["episodes"], 100 - 100 * one["wrong"] / one["all"], one["misnamed"]) for row, one in totals.items()],
    )


if __name__ == "__main__":
    main()
