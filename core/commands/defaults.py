"""Default settings as commands take and report them."""

from typing import Annotated

from pydantic import Field

from core.commands.base import Data
from core.commands.caption_styles import CaptionStyleChoice
from core.commands.fields import EngineId
from core.engines.engine import RECOGNISER, TRANSLATOR, Engines
from core.languages import normalise_language
from core.model.caption_style import CaptionStyle
from core.model.defaults import Defaults
from core.model.limits import MAX_DETECTED_SPEAKERS, MAX_DUB_GAIN_DB, MIN_DUCK_DB
from core.model.project import AudioMode, SubtitleTracks


class DefaultsChoice(Data):
    """Replaces all the defaults. Each is as in edit_project's settings, and "" or 0 detects."""

    source_language: Annotated[str, Field(max_length=35)] | None = None
    model: EngineId | None = None
    translator: EngineId | None = None
    speaker_count: Annotated[int, Field(ge=0, le=MAX_DETECTED_SPEAKERS)] | None = None
    audio_mode: AudioMode | None = None
    duck_db: Annotated[float, Field(ge=MIN_DUCK_DB, le=0)] | None = None
    dub_gain_db: Annotated[float, Field(ge=-MAX_DUB_GAIN_DB, le=MAX_DUB_GAIN_DB)] | None = None
    keep_original_track: bool | None = None
    subtitle_tracks: SubtitleTracks | None = None
    caption_style: CaptionStyleChoice | None = None

    @staticmethod
    def of(defaults: Defaults) -> "DefaultsChoice":
        values = defaults.values
        if defaults.caption_style:
            values["caption_style"] = CaptionStyleChoice.of(defaults.caption_style)
        return DefaultsChoice(**values)

    def checked(self, engines: Engines) -> Defaults:
        engines.check_known(RECOGNISER, self.model)
        engines.check_known(TRANSLATOR, self.translator)
        values = dict(self)
        if self.source_language:
            values["source_language"] = normalise_language(self.source_language, "sourceLanguage")
        if self.caption_style:
            values["caption_style"] = self.caption_style.applied_to(CaptionStyle())
        return Defaults(**values)
