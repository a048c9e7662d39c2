"""Arguments that several commands share."""

from typing import Annotated

from pydantic import Field, StringConstraints

from core.model.casting import MAX_NAME_LENGTH
from core.model.edits import MAX_TEXT_LENGTH
from core.model.project import MAX_SPEED, MIN_SPEED

_DAY_MS = 86_400_000

ProjectRef = Annotated[str, Field(min_length=1, max_length=100, description="From list_projects.")]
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
ProjectName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
FilePath = Annotated[str, Field(min_length=1, max_length=4096)]
Language = Annotated[str, Field(min_length=1, max_length=35)]
EncodingName = Annotated[str, Field(max_length=40)]
EngineId = Annotated[str, Field(max_length=200)]
Speed = Annotated[float, Field(ge=MIN_SPEED, le=MAX_SPEED)]
SpeakerCount = Annotated[int, Field(ge=1, le=20)]
TrackNumber = Annotated[int, Field(ge=0, le=999)]
