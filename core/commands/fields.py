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
EXPLAINED = Field(json_schema_extra={"explained": True})
"""The tool list gives this argument's description. Those of the others are only in the tool's reference."""

ProjectRef = Annotated[str, Field(min_length=1, max_length=100, description="From list_projects.")]
SeriesRef = Annotated[str, Field(min_length=1, max_length=100, description="From list_series.")]
JobRef = Annotated[str, Field(min_length=1, max_length=100, description="From the reply that accepted the job.")]
SegmentRef = Annotated[int, Field(ge=1, le=2**31)]
Revision = Annotated[int, Field(ge=0, description="That of your latest read or receipt."), EXPLAINED]
RequestKey = Annotated[
    str,
    Field(
        min_length=1,
        max_length=200,
        description="Any new unique text. Reuse it, with the same input, only to recover a lost reply.",
    ),
    EXPLAINED,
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
    description="Of the original sound: separate keeps all but voices, duck lowers it, replace drops it.\n\n"
    "auto is separate where that can be had, and otherwise duck.",
    json_schema_extra={"explained": True},
)
BackgroundOffset = Annotated[
    Shift | None,
    ADDED_LATER,
    Field(description="When that track starts in the video, or negative if before it. Needed if their lengths differ."),
]
DubLanguage = Annotated[
    Language | None, ADDED_LATER, Field(description="One of the project's. Left out, the current one."), EXPLAINED
]
Queue = Annotated[bool, Field(exclude=True, description="Wait for other jobs, rather than answer busy."), EXPLAINED]
EncodingName = Annotated[str, Field(max_length=40)]
EngineId = Annotated[str, Field(max_length=MAX_ENGINE_ID_LENGTH)]
Speed = Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED)]
PitchShift = Annotated[
    Annotated[float, Field(ge=-MAX_PITCH_SHIFT, le=MAX_PITCH_SHIFT)] | Literal["auto"] | None,
    ADDED_LATER,
    Field(description="Semitones to raise the voice by."),
    EXPLAINED,
]
Credits = Annotated[
    bool | None,
    ADDED_LATER,
    Field(description="Also write the voices' licences and credits, to NAME.EXT.credits.txt."),
    EXPLAINED,
]
SpeakerCount = Annotated[int, Field(ge=1, le=MAX_DETECTED_SPEAKERS)]
TrackNumber = Annotated[int, Field(ge=0, le=MAX_TRACK_NUMBER)]
