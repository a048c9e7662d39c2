"""Merging and splitting segments, as seen in one language. An edit does the same in each of the project's languages."""

from collections.abc import Iterable, Sequence

from core.model.limits import MAX_TEXT_LENGTH
from core.model.review import translation_problem
from core.model.segment import Author, Segment, SegmentId
from core.scripts import is_chinese_or_japanese, is_unspaced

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
        translated_from=_joined(origins)[:MAX_TEXT_LENGTH] if written else "",
        author=min(written, key=lambda author: author == "engine", default=""),
    )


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

    head = segment._replace(end_ms=at_ms, spoken_end_ms=spoken_at_ms)
    tail = segment._replace(id=tail_id, start_ms=at_ms, spoken_start_ms=spoken_at_ms)
    return worded(head, 0), worded(tail, 1)


def nearest_break(text: str, portion: float) -> int:
    """The index of the break between words that lies nearest to this share of the text, or its end if it has none."""
    if not 0 < portion < 1:
        return round(portion) * len(text)
    breaks = [at for at in range(1, len(text)) if text[at].isspace() or _needs_no_space(text[at - 1])]
    return min(
        (at for at in breaks if text[at].isspace() or text[at].isalnum()),
        key=lambda at: abs(at / len(text) - portion) + _INSIDE_A_PHRASE * text[at - 1].isalnum(),
        default=len(text),
    )


def _origin(part: Segment) -> str:
    """The source words that a part accounts for in a merged translation."""
    if part.has_words:
        return part.translated_from
    return "" if translation_problem(part._replace(keep_original=False)) else part.source_text


def _joined(texts: Iterable[str]) -> str:
    joined = ""
    for text in filter(None, map(str.strip, texts)):
        spaced = joined and not (_needs_no_space(joined[-1]) and _needs_no_space(text[0]))
        joined += f" {text}" if spaced else text
    return joined


def _needs_no_space(character: str) -> bool:
    return is_unspaced(character) or is_chinese_or_japanese(character)
