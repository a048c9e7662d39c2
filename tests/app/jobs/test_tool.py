import av
import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from app.jobs.titles import TOOL_TITLES
from app.video_tools.dialog import ToolDialog
from app.video_tools.fields import LABELS
from core.commands.registry import tools
from core.media.probe import probe
from tests.support.window import LEFT


def open_tool(person, name, video=None):
    person.menu(name)
    dialog = person.dialog(ToolDialog)
    if video:
        person.click("Choose…")
        person.choose_file(video)
    return dialog


def run(person):
    person.click("Run")
    person.finish_jobs()


def test_the_menu_has_a_form_for_every_video_tool(person):
    assert set(TOOL_TITLES) == {name for name, command in tools().items() if command.tool.video_error}
    for name in TOOL_TITLES:
        assert not person.nameless(dialog := open_tool(person, name))
        assert dialog.fields.keys() <= LABELS.keys()
        person.click("Run")
        assert "Fill in “Video" in person.words()
        person.click("Close")


def test_a_trim_is_refused_in_the_forms_words_and_then_made(person, clip, tmp_path):
    dialog = open_tool(person, "video_process", clip)
    assert not dialog.fields["width"].widget.isVisible()
    person.type(dialog.fields["start"].entry, "soon")
    run(person)
    assert "“Start in seconds” must be a number" in person.words()
    person.type(dialog.fields["start"].entry, "1.5")
    person.type(dialog.fields["end"].entry, "99")
    run(person)
    assert "“End in seconds” is past the video's end" in person.words()
    person.type(dialog.fields["end"].entry, "0:04.5")
    run(person)
    (made,) = (tmp_path / "exports").iterdir()
    assert f"Saved {made.name}." in person.words() and abs(probe(made).duration_ms - 3000) < 60


def test_a_thumbnail_replaces_a_file_only_when_asked(person, clip, tmp_path):
    (picture := tmp_path / "clip_thumbnail.jpg").write_text("mine")
    open_tool(person, "video_thumbnail", clip)
    run(person)
    assert picture.read_text() == "mine"
    person.click("Replace", person.dialog())
    assert picture.read_bytes().startswith(b"\xff\xd8")


def test_videos_are_merged_and_the_result_described(person, clip, tmp_path):
    dialog = open_tool(person, "video_merge")
    for _ in range(2):
        person.click("Add videos…")
        person.choose_file(clip)
    person.type(dialog.fields["output_path"].entry, tmp_path / "twice.mp4")
    run(person)
    person.click("Close")
    dialog = open_tool(person, "video_info", tmp_path / "twice.mp4")
    run(person)
    assert "Frames: 200" in dialog.report.toPlainText()


def drag(widget, start, end):
    """Between two points, each given as fractions of the widget's width and height."""
    first, last = (QPoint(round(x * widget.width()), round(y * widget.height())) for x, y in (start, end))
    QTest.mousePress(widget, LEFT, pos=first)
    QTest.mouseMove(widget, last)
    QTest.mouseRelease(widget, LEFT, pos=last)


def test_a_trim_and_a_crop_are_previewed_and_set_by_dragging(person, clip, tmp_path):
    dialog = open_tool(person, "video_process", clip)
    assert clip.name in person.words() and not dialog.fields["video_path"].widget.findChildren(QLineEdit)
    trim, crop = dialog.previews["trim"], dialog.previews["crop"]
    opening = trim.first.image
    drag(trim.slider, (0, 0.5), (0.5, 0.5))
    person.type(dialog.fields["end"].entry, "7")
    assert dialog.fields["start"].read() == 5 and trim.length.text() == "Keeps 0:02.00"
    assert not trim.last.image.isNull() and trim.first.image != opening
    person.pick(dialog.fields["operation"].entry, "Crop")
    assert crop.isVisible() and not trim.isVisible()
    drag(crop.frame, (0.75, 0.75), (0.25, 0.25))
    drag(crop.frame, (0.5, 0.5), (1.5, 0.5))
    x, _, width, height = (dialog.fields[name].read() for name in ("x", "y", "width", "height"))
    whole = probe(clip).picture
    assert x + width == whole.width and abs(width - whole.width / 2) <= 2 and abs(height - whole.height / 2) <= 2
    run(person)
    made = probe(next((tmp_path / "exports").iterdir())).picture
    assert (made.width, made.height) == (width, height)


def test_a_trim_starts_and_ends_with_the_frames_that_its_preview_shows(person, clip, tmp_path):
    def likeliest(still):
        """The number of the result's frame that is most like the still."""
        image = still.image.scaled(*size).convertToFormat(QImage.Format.Format_RGB888)
        pixels = np.array(image.constBits(), float).reshape(frames[0].shape)
        return np.argmin([np.abs(frame - pixels).mean() for frame in frames])

    dialog, size = open_tool(person, "video_process", clip), (64, 48)
    person.type(dialog.fields["start"].entry, "2.35")
    person.type(dialog.fields["end"].entry, "3")
    run(person)
    with av.open(next((tmp_path / "exports").iterdir())) as made:
        frames = [frame.reformat(*size, "rgb24").to_ndarray() for frame in made.decode(video=0)]
    trim = dialog.previews["trim"]
    assert len(frames) > 5 and (likeliest(trim.first), likeliest(trim.last)) == (0, len(frames) - 1)
