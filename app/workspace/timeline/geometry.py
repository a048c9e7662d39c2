"""Where times and lanes lie in the timeline, in logical pixels."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QRectF

from core.model.segment import Segment, SpeakerId

NAMES_WIDTH = 104
RULER_HEIGHT = 22
_LEAST_WAVE_HEIGHT = 44
_LANE_HEIGHTS = (26, 76)


@dataclass(frozen=True)
class Geometry:
    width: int
    height: int
    start_ms: float
    ms_per_pixel: float
    lanes: tuple[SpeakerId, ...]
    scrolled: int = 0
    """How far the lanes are scrolled up, under the waveform."""

    @cached_property
    def lane_height(self) -> int:
        share = int((self.height - RULER_HEIGHT) / (len(self.lanes) + 1.1))
        fitting = (self.height - RULER_HEIGHT - _LEAST_WAVE_HEIGHT) // len(self.lanes)
        return max(_LANE_HEIGHTS[0], min(share, fitting, _LANE_HEIGHTS[1]))

    @cached_property
    def lanes_top(self) -> int:
        return max(RULER_HEIGHT + _LEAST_WAVE_HEIGHT, self.height - len(self.lanes) * self.lane_height)

    @property
    def hidden_height(self) -> int:
        return self.lanes_top + len(self.lanes) * self.lane_height - self.height

    @property
    def end_ms(self) -> float:
        return self.time_at(self.width)

    def x_of(self, time_ms: float) -> float:
        return NAMES_WIDTH + (time_ms - self.start_ms) / self.ms_per_pixel

    def time_at(self, x: float) -> float:
        return self.start_ms + (x - NAMES_WIDTH) * self.ms_per_pixel

    def lane_top(self, speaker_id: SpeakerId) -> int:
        return self.lanes_top + self.lanes.index(speaker_id) * self.lane_height - self.scrolled

    def lane_at(self, y: float) -> SpeakerId | None:
        number = int((y - self.lanes_top + self.scrolled) // self.lane_height)
        return self.lanes[number] if y >= self.lanes_top and number < len(self.lanes) else None

    def block(self, row: Segment) -> QRectF:
        width = max(1.0, row.window_ms / self.ms_per_pixel)
        return QRectF(self.x_of(row.start_ms), self.lane_top(row.speaker_id) + 3, width, self.lane_height - 6)
