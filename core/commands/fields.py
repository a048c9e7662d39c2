"""Arguments that several commands share."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from core.model.limits import (
    MAX_DETECTED_SPEAKERS,
    MAX_ENGINE_ID_LENGTH,
    MAX_NAME_LENGTH,
    MAX_PITCH_SHIFT,
    MAX_PROJECT_NAME_LENGTH,
    MAX_SPEED,
    MAX_TEXT_LENGTH,
    MAX_TRACK_NUMBER,
    MIN_SPEED,
)

_DAY_MS = 86_400_000

ADDED_LATER = Field(exclude_if=lambda value: value is None)
"""A request key stands for a fingerprint of its command's fields. A field that released keys didn't cover stays out of
it while it is unset, so that those keys still match."""

ProjectRef = Annotated[str, Field(min_length=1, max_length=100, description="From list_projects.")]
SeriesRef = Annotated[str, Field(min_length=1, max_length=100, description="From list_series.")]
JobRef = Annotated[str, Field(min_length=1, max_length=100, description="From the reply that accepted the job.")]
SegmentRef = Annotated[int, Field(ge=1, le=2**31)]
Revision = Annotated[int, Field(ge=0, description="The revision of your latest read or receipt.")]
RequestKey = Annotated[
    str,
    Field(
        min_length=1,
        max_length=200,
        description="A new unique text for each request. Reuse it, with identical input, only to recover a lost reply.",
    ),
]
Milliseconds = Annotated[int, Field(ge=0, le=30 * _DAY_MS)]
Shift = Annotated[int, Field(ge=-30 * _DAY_MS, le=30 * _DAY_MS)]
WaitMs = Annotated[int, Field(ge=0, le=55_000)]
LineText = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)]
ProjectName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROJECT_NAME_LENGTH)]
FilePath = Annotated[str, Field(min_length=1, max_length=4096)]
Language = Annotated[str, Field(min_length=1, max_length=35)]
AUDIO_MODES = Field(
    description="What becomes of the original sound. separate removes its voices and keeps its music and effects, duck "
    "lowers it under the dub, and replace leaves it out. auto is separate where that can be had, and otherwise duck."
)
BackgroundOffset = Annotated[
    Shift | None,
    ADDED_LATER,
    Field(description="When that track starts in the video, or negative if before it. Needed if their lengths differ."),
]
DubLanguage = Annotated[
    Language | None, ADDED_LATER, Field(description="One of the project's. Left out, the current one.")
]
Queue = Annotated[bool, Field(exclude=True, description="Wait for other jobs, rather than answer busy.")]
EncodingName = Annotated[str, Field(max_length=40)]
EngineId = Annotated[str, Field(max_length=MAX_ENGINE_ID_LENGTH)]
Speed = Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED)]
PitchShift = Annotated[
    Annotated[float, Field(ge=-MAX_PITCH_SHIFT, le=MAX_PITCH_SHIFT)] | Literal["auto"] | None,
    ADDED_LATER,
    Field(description="Semitones to raise the voice by."),
]
Credits = Annotated[
    bool | None, ADDED_LATER, Field(description="Also write the voices' licences and credits, to NAME.EXT.credits.txt.")
]
SpeakerCount = Annotated[int, Field(ge=1, le=MAX_DETECTED_SPEAKERS)]
TrackNumber = Annotated[int, Field(ge=0, le=MAX_TRACK_NUMBER)]
