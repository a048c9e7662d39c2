"""Merging and splitting segments, as seen in one language. An edit does the same in each of the project's languages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest

from core.model.limits import MAX_COMMENT_LENGTH, MAX_TEXT_LENGTH
from core.model.review import translation_problem
from core.model.segment import Author, Pause, Segment, SegmentId
from core.scripts import needs_no_space

_INSIDE_A_PHRASE = 0.12
"""A break after punctuation wins over one inside a phrase, unless that is nearer by this share of the text."""


def merged(parts: Sequence[Segment]) -> Segment:
    """The first part's id and speaker, with the words of all. It is outdated if any part lacked a translation."""
    written: list[Author] = [part.author for part in parts if part.has_words]
    is_respelled = any(part.spoken_text for part in parts)
    origins = (_origin(part) for part in parts)
    return parts[0]._replace(
        start_ms=min(part.start_ms for part in parts),
        end_ms=max(part.end_ms for part in parts),
        spoken_start_ms=min(part.spoken_start_ms for part in parts),
        spoken_end_ms=max(part.spoken_end_ms for part in parts),
        source_text=_joined(part.source_text for part in parts),
        target_text=_joined(part.target_text for part in parts),
        spoken_text=_joined(part.spoken_text or part.target_text for part in parts) if is_respelled else "",
        keep_original=all(part.keep_original for part in parts),
        doubtful=any(part.doubtful for part in parts),
        pauses=_merged_pauses(parts),
        doubts=tuple(span for part, at in _source_offsets(parts) for span in _moved(part.doubts, at)),
        overlap_ms=max(part.end_ms + part.overlap_ms for part in parts) - max(part.end_ms for part in parts),
        translated_from=_joined(origins)[:MAX_TEXT_LENGTH] if written else "",
        author=min(written, key=lambda author: author == "engine", default=""),
        approved=False,
        comment=with_comments(*(part.comment for part in parts)),
    )


def with_comments(*comments: str) -> str:
    """One comment that holds each of these once."""
    whole = ""
    for comment in comments:
        if f"\n{comment}\n" not in f"\n{whole}\n":
            whole = f"{whole}\n{comment}".strip()
    return whole[-MAX_COMMENT_LENGTH:]


def halves(
    segment: Segment, tail_id: SegmentId, at_ms: int, spoken_at_ms: int, indexes: tuple[int, int]
) -> tuple[Segment, Segment]:
    """`indexes` say where to cut the source and target texts. Each half is as current as the whole was.

    The spoken text is cut where the target text is, as nearly as its words allow.
    """
    target = segment.target_text
    share = indexes[1] / len(target) if target else (at_ms - segment.start_ms) / segment.window_ms
    cuts = (*indexes, nearest_break(segment.spoken_text, share))
    texts = zip((segment.source_text, target, segment.spoken_text), cuts, strict=True)
    sources, targets, spoken = ((text[:index].rstrip(), text[index:].lstrip()) for text, index in texts)
    is_outdated = translation_problem(segment) == "outdated"

    def worded(half: Segment, side: int) -> Segment:
        half = half._replace(source_text=sources[side], target_text=targets[side], spoken_text=spoken[side])
        if not half.has_words:
            return half._replace(translated_from="", author="")
        if not is_outdated:
            return half._replace(translated_from=half.source_text)
        # The half's source text may happen to be the whole's origin, or be empty, and the half is outdated even so.
        choices = (half._replace(translated_from=origin) for origin in (segment.translated_from, segment.source_text))
        return next(filter(translation_problem, choices))

    def heard(half: Segment, first: int, last: int) -> Segment:
        """The half with its own pauses and doubtful words. It has these characters of the source text."""
        length = len(segment.source_text)
        low, high = (first / length, last / length) if length else (share, 1.0) if half.id == tail_id else (0.0, share)
        pauses = (one._replace(share=min(max((one.share - low) / ((high - low) or 1), 0), 1)) for one in half.pauses)
        doubts = _moved(((start, end) for start, end in half.doubts if first <= start and end <= last), -first)
        doubtful = bool(doubts) if half.doubts else half.doubtful
        return half._replace(pauses=tuple(pauses), doubts=doubts, doubtful=doubtful)

    head = respoken(segment, segment.spoken_start_ms, spoken_at_ms)._replace(end_ms=at_ms, overlap_ms=0)
    tail = respoken(segment, spoken_at_ms, segment.spoken_end_ms)._replace(id=tail_id, start_ms=at_ms)
    tail = tail._replace(approved=False, comment="")
    length = len(segment.source_text)
    return worded(heard(head, 0, len(sources[0])), 0), worded(heard(tail, length - len(sources[1]), length), 1)


def respoken(segment: Segment, start_ms: int, end_ms: int, shift_ms: int = 0) -> Segment:
    """The segment as spoken at another time. Its pauses move by `shift_ms`, and those that then lie outside it go."""
    moved = (one._replace(start_ms=one.start_ms + shift_ms, end_ms=one.end_ms + shift_ms) for one in segment.pauses)
    pauses = tuple(one for one in moved if start_ms < one.start_ms and one.end_ms < end_ms)
    return segment._replace(spoken_start_ms=start_ms, spoken_end_ms=end_ms, pauses=pauses)


def nearest_break(text: str, portion: float) -> int:
    """The index of the break between words that lies nearest to this share of the text, or its end if it has none."""
    if not 0 < portion < 1:
        return round(portion) * len(text)
    breaks = [at for at in range(1, len(text)) if text[at].isspace() or needs_no_space(text[at - 1])]
    return min(
        (at for at in breaks if text[at].isspace() or text[at].isalnum()),
        key=lambda at: abs(at / len(text) - portion) + _INSIDE_A_PHRASE * text[at - 1].isalnum(),
        default=len(text),
    )


def _merged_pauses(parts: Sequence[Segment]) -> tuple[Pause, ...]:
    """The parts' own pauses, and the silences between them. Parts that were spoken at once leave no clear pause."""
    if any(before.spoken_end_ms > after.spoken_start_ms for before, after in pairwise(parts)):
        return ()
    lengths = [len(part.source_text or part.target_text) + 1 for part in parts]
    pauses, total = [], max(1, sum(lengths) - 1)
    for part, following, at in zip_longest(parts, parts[1:], accumulate(lengths[:-1], initial=0)):
        length = len(part.source_text or part.target_text)
        pauses += [one._replace(share=(at + one.share * length) / total) for one in part.pauses]
        if following and following.spoken_start_ms > part.spoken_end_ms:
            pauses.append(Pause(part.spoken_end_ms, following.spoken_start_ms, (at + length) / total))
    return tuple(pauses)


def _source_offsets(parts: Sequence[Segment]) -> Iterator[tuple[Segment, int]]:
    """Each part, with how far its source text has moved in the merged one."""
    whole, at = _joined(part.source_text for part in parts), 0
    for part in parts:
        at = whole.index(text := part.source_text.strip(), at)
        yield part, at - part.source_text.index(text)
        at += len(text)


def _moved(spans: Iterable[tuple[int, int]], offset: int) -> tuple[tuple[int, int], ...]:
    return tuple((start + offset, end + offset) for start, end in spans)


def _origin(part: Segment) -> str:
    """The source words that a part accounts for in a merged translation."""
    if part.has_words:
        return part.translated_from
    return "" if translation_problem(part._replace(keep_original=False)) else part.source_text


def _joined(texts: Iterable[str]) -> str:
    joined = ""
    for text in filter(None, map(str.strip, texts)):
        spaced = joined and not (needs_no_space(joined[-1]) and needs_no_space(text[0]))
        joined += f" {text}" if spaced else text
    return joined
