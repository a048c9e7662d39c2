"""The captions that go out with an export, and those that review judges."""

from dataclasses import replace
from pathlib import Path

import av
import pysubs2
import pytest
from av.stream import Disposition
from PySide6.QtGui import QFont, QFontInfo

from core.commands.access import GrantPath
from core.commands.exports import ExportProject
from core.commands.sources import CheckSource
from core.media.burning.fonts import line_height
from core.model.caption_style import PRESETS
from core.model.captions.layout import readability_check
from tests.support.jobs import succeeded
from tests.support.media import read_channels, tone, write_video
from tests.support.projects import add_project, record


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "video.mp4", tone(6, level=0.1), fps=5)


def export(library, project, path, **options):
    succeeded(library, ExportProject(project_id=project.id, output_path=str(path), **options))
    return path


@pytest.fixture(autouse=True)
def granted(library, tmp_path):
    library.bus.call(GrantPath(path=str(tmp_path)))


def cues(path):
    return [(one.start, one.end, one.text) for one in pysubs2.load(str(path))]


def test_captions_move_with_a_last_line_that_starts_earlier(library, video, tmp_path):
    project = add_project(library, 2, video, name="Talk", audio_mode="replace")
    record(library, project.id, {1: 1000, 2: 10_500})
    export(library, project, tmp_path, package="youtube")
    is_loud = abs(read_channels(tmp_path / "Talk.de.wav")[0][:, 0]) > 0.02
    heard_ms = 1500 + is_loud[1500 * 48 :].argmax() / 48
    start_ms, end_ms, _ = cues(tmp_path / "Talk.de.srt")[-1]
    assert heard_ms < 2800
    assert (start_ms, end_ms) == pytest.approx((heard_ms, len(is_loud) / 48), abs=40)


@pytest.mark.parametrize(
    ("start_ms", "end_ms", "texts"),
    [(2100, 5500, ["Zeile 2."]), (1900, 3100, []), (1500, 3500, ["Zeile 1.", "Zeile 2."])],
)
def test_a_clip_shows_no_caption_that_only_lingers_or_flashes(library, video, tmp_path, start_ms, end_ms, texts):
    style = replace(PRESETS["plain"], least_duration_ms=2900 if start_ms > 2000 else None)
    project = add_project(library, 2, video, caption_style=style)
    clip = export(library, project, tmp_path / "clip.vtt", start_ms=start_ms, end_ms=end_ms)
    assert [line for line in clip.read_text().splitlines() if "Zeile" in line] == texts


@pytest.mark.parametrize("format", ["mp4", "mkv"])
def test_no_subtitle_track_is_on_over_burned_captions(library, video, tmp_path, format):
    project = add_project(library, 2, video, subtitle_tracks="translated")
    record(library, project.id, {1: 2000, 2: 2000})
    source = export(library, project, tmp_path / "subtitled.mp4")
    again = add_project(library, 1, source)
    record(library, again.id, {1: 2000})
    burned = export(library, again, tmp_path / f"burned.{format}", package="multitrack", burn_subtitles="translated")

    def are_on(path):
        with av.open(str(path)) as file:
            return [bool(one.disposition & Disposition.default) for one in file.streams.subtitles]

    assert (are_on(source), are_on(burned)) == ([True], [False, False])


def test_an_ass_file_sizes_a_named_font_by_its_line_height(library, video, tmp_path, qapp):
    style = replace(PRESETS["plain"], font=QFontInfo(QFont("serif")).family())
    if not (height := line_height(style)):
        pytest.skip("No font is installed.")
    file = pysubs2.load(str(export(library, add_project(library, 1, video, caption_style=style), tmp_path / "a.ass")))
    assert 1 <= height < 3
    assert file.styles["Default"].fontsize == pytest.approx(54 * height, abs=0.1)
    assert line_height(replace(style, font="No such font")) is None


def test_review_judges_captions_in_the_videos_own_shape(library, tmp_path):
    style = replace(PRESETS["large"], size=15, line_count=1, least_duration_ms=1500)
    project = add_project(library, 2, write_video(tmp_path / "tall.mp4", tone(6), size=(36, 64), fps=1))

    def is_hard(project):
        project = replace(project, settings=replace(project.settings, caption_style=style))
        rows = project.dubs["de"].rows
        longer = rows.changed({1: rows.get(1)._replace(target_text="Guten Morgen, Ana")})
        project = replace(project, dubs={"de": replace(project.dubs["de"], rows=longer)})
        return readability_check(project, lambda _: None)(project.segments.at(0), None)

    library.bus.call(CheckSource(project_id=project.id))  # An upgraded project learns the shape here.
    found = library.projects.get(project.id)
    assert found.settings.source.aspect == 9 / 16
    assert (is_hard(project), is_hard(found)) == (False, True)
    Path(found.settings.source.path).unlink()
    assert pysubs2.load(str(export(library, found, tmp_path / "away.ass"))).info["PlayResY"] == "1920"
