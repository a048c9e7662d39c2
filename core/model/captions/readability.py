"""The limits that a laid-out caption can fail to keep."""

from typing import Literal

from core.messages import mark
from core.model.caption_style import Limits
from core.model.captions.track import Caption
from core.model.captions.words import columns

Fault = Literal["lineTooLong", "tooManyLines", "tooBrief", "tooFast"]
FAULT_TITLES: dict[Fault, str] = {
    "lineTooLong": mark("A line is too long"),
    "tooManyLines": mark("Too many lines"),
    "tooBrief": mark("Shown too briefly"),
    "tooFast": mark("Too fast to read"),
}


def faults(caption: Caption, limits: Limits) -> list[Fault]:
    """The source text under a translation is an aid, and is held to no limit."""
    widths, shown_ms = list(map(columns, caption.lines)), caption.end_ms - caption.start_ms
    found: dict[Fault, bool] = {
        "lineTooLong": max(widths) > limits.columns,
        "tooManyLines": len(widths) > limits.line_count,
        "tooBrief": shown_ms < limits.least_duration_ms,
        "tooFast": shown_ms < limits.reading_ms(sum(widths)),
    }
    return [fault for fault, is_found in found.items() if is_found]
