"""Where a transcript departs from its reference: which lines have errors, and which words are lost between turns."""

from itertools import accumulate, groupby

import jiwer

from tests.benchmarks.corpus import plain_words


def differences(said, heard):
    """The slices of each list of words where the two differ by more than spaces ("box car" and "boxcar" don't)."""
    (chunks,) = jiwer.process_words(" ".join(said), " ".join(heard)).alignments
    for _, group in groupby(chunks, lambda chunk: chunk.type == "equal"):
        run = list(group)
        in_said = slice(run[0].ref_start_idx, run[-1].ref_end_idx)
        in_heard = slice(run[0].hyp_start_idx, run[-1].hyp_end_idx)
        if "".join(said[in_said]) != "".join(heard[in_heard]):
            yield in_said, in_heard


def doubt_counts(reference, lines):
    """How many lines are doubted and how many there are: first of those with errors, then of the others."""
    heard = [word for line in lines for word in plain_words(line.text)]
    owners = [number for number, line in enumerate(lines) for _ in plain_words(line.text)]
    wrong = set()
    for _, place in differences(plain_words(reference), heard):
        # A word that is missing counts against the line of the word before it.
        wrong.update(owners[place] or [owners[max(place.start - 1, 0)]])
    right = set(range(len(lines))) - wrong
    return [(sum(lines[number].doubtful for number in group), len(group)) for group in (wrong, right)]


def lost_at_edges(turns, lines):
    """The words at the start or end of a turn for which nothing was heard."""
    said = plain_words(" ".join(turns))
    edges = list(accumulate((len(plain_words(turn)) for turn in turns), initial=0))
    return [
        word
        for place, instead in differences(said, plain_words(" ".join(line.text for line in lines)))
        if instead.start == instead.stop and any(place.start <= edge <= place.stop for edge in edges)
        for word in said[place]
    ]
