"""Dolby Vision's profile 5 can't be turned into ordinary colours, so no still of it passes for right."""

import pytest

from tests.support.hdr import PQ, profile_5_clip, ramp_clip, with_dynamic_metadata


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("video_extract_frame", {"timestamp": 1}, "a.png"),
        ("video_thumbnail", {}, "a.png"),
        ("video_extract_frames", {"interval": 1}, ""),
    ],
)
def test_only_dolby_vision_with_an_ordinary_base_layer_is_saved(assistant, folder, tool, arguments, output):
    arguments = arguments | {"output_path" if output else "output_directory": str(folder / "new" / output)}
    error = assistant.refusal(tool, video_path=str(profile_5_clip(folder / "5.mp4")), **arguments)
    assert (error["context"]["code"], "Dolby Vision" in error["message"]) == ("unsupportedFormat", True)
    assert not (folder / "new").exists()

    profile_8 = with_dynamic_metadata(ramp_clip(folder / "hdr10.mp4", **PQ), folder / "8.mp4")
    assistant.ok(tool, video_path=str(profile_8), **arguments)
    assert list((folder / "new").glob("*.png"))
