"""From many videos to their dubs: one dialog queues them all, into a series and several languages."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from app.dialogs.refusals import remediable_error, report_refusals
from app.dialogs.series_choice import SeriesField
from app.new_dub.base import NewDubDialogBase
from app.new_dub.video_list import VideoList
from app.session import Session
from app.widgets import column, frame, row
from core.commands.base import Reply
from core.commands.defaults import DefaultsChoice
from core.commands.dubs.batches import QueuedVideos, QueueVideos
from core.commands.dubs.picked_videos import DescribeVideos, PickedVideo
from core.commands.dubs.plans import PlanNewDub
from core.commands.settings import ChangeSettings
from core.errors import DubroomError
from core.media.folders import SUBTITLE_SUFFIXES
from core.messages import tr
from core.model.defaults import Defaults
from core.model.limits import MAX_PROJECT_NAME_LENGTH
from core.model.series import Series
from core.store.projects import ProjectCard

_FORM_WIDTH = 470
_LIST_HEIGHT = 420
_FRAME_HEIGHT = 150
"""The height, in pixels, of the title, the buttons and the gaps around the choices."""
_NUMBERING = re.compile(r"(?:^|\s)(?:episode|ep|part)$", re.IGNORECASE)


class NewDubsDialog(NewDubDialogBase):
    queued = Signal(str)
    """Carries the id of the series, or else of the first project."""
    fold_icon = "chevron-up"

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        described: DescribeVideos,
        videos: Sequence[PickedVideo],
        every_series: Sequence[Series],
        series_id: str,
    ) -> None:
        """`videos` is the answer to `described`. With no `series_id`, a new series is suggested."""
        super().__init__(session, parent, tr("Dub several videos"), SeriesField(every_series, offers_new=True))
        self._described, self._is_describing = described, False
        self.videos = VideoList()
        self.videos.setMinimumHeight(_LIST_HEIGHT)
        self.use_subtitles = QCheckBox(tr("Use the subtitles beside the videos"))
        self.use_subtitles.setChecked(True)
        self._form.add("", self.use_subtitles)
        self._options.add("", self.transcript_only)
        choices = frame("", column(self._form, self._folded, self.plan, None, spacing=10))
        choices.setFixedWidth(_FORM_WIDTH)
        body = row(self.videos, choices, spacing=24)
        self.lay_out(body, primary=self.start_button, second=self._use_installed, extra=self._unfold, width=1100)
        self._use_installed.hide()
        self._form.setRowVisible(self.use_subtitles, any(video.subtitles for video in videos))
        self.videos.show_videos(videos)
        paths = [video.path for video in self.videos.chosen]
        self.series.name.setText(shared_name(paths) or paths[0].parent.name)
        if series_id:
            self.series.set_series(series_id)
        self.series.name.textChanged.connect(self._enable_start)
        self.use_subtitles.toggled.connect(self._refresh)
        self.videos.changed.connect(self._refresh)
        self.target.setFocus()
        self._take_series()

    def reject(self) -> None:
        if not self._is_starting:  # The videos would be queued all the same, and any refusal would go unseen.
            super().reject()

    def _plan_room(self) -> int:
        rest = self._form.sizeHint().height() + (0 if self._folded.isHidden() else self._folded.sizeHint().height())
        return self.screen_room().height() - rest - _FRAME_HEIGHT

    def _is_complete(self) -> bool:
        return bool(self.videos.chosen)

    def _refresh(self) -> None:
        chosen, dubs = self.videos.chosen, not self.transcript_only.isChecked()
        series = self.series.series
        new = [video for video in chosen if not (series and series.id in video.transcribed_in)]
        heard = [video for video in new if not (video.transcript or video.translation)]
        stages = self._show_stages(bool(heard), is_translated=False)
        if len(self._targets) == 1 and all(video.translation for video in chosen):
            stages["translator"] = None
        wanted = DescribeVideos(
            paths=self._described.paths,
            languages=self._targets if dubs else [],
            source_language=self.source.value or None,
            use_subtitles=self.use_subtitles.isChecked(),
        )
        if wanted != self._described and any(video.subtitles for video in self.videos.videos):
            self._describe(wanted)
        if self._is_describing or not chosen:
            self._ask_for_plan(None)
        else:
            duration_ms = sum(video.duration_ms for video in heard or chosen)
            self._ask_for_plan(PlanNewDub(**stages, duration_ms=duration_ms, video_path=str(chosen[0].path)))

    def _describe(self, query: DescribeVideos) -> None:
        """Describe the videos again, because the subtitles that suit each depend on the chosen languages."""

        def answered(answer: Reply[list[PickedVideo]] | DubroomError) -> None:
            if query is self._described:
                self._is_describing = False
                if isinstance(answer, Reply):
                    self.videos.show_videos(answer.data)
                    self._refresh()
                else:
                    self.plan.show_refusal(answer.message)

        self._described, self._is_describing = query, True
        self._session.send(query, answered, answered, owner=self)

    def _start(self, installed_only: bool = False) -> None:
        series, query = self.series.series, self._query
        if query is None:
            return
        subtitles = [path for path in self._described.paths if Path(path).suffix.lower() in SUBTITLE_SUFFIXES]
        settings = Defaults.chosen(self._chosen).values
        if self._defaults.translator and not self.translator.value:
            settings["translator"] = ""  # The plan that was shown does without the default.
        command = QueueVideos(
            paths=[*(str(video.path) for video in self.videos.chosen), *subtitles],
            series_id=series.id if series else None,
            new_series_name=self.series.new_name or None,
            languages=query.target_languages,
            settings=DefaultsChoice(**settings),
            voice=query.voice or "",
            use_subtitles=self.use_subtitles.isChecked(),
            transcript_only=query.voice is None,
            installed_only=installed_only,
        )
        self._set_starting(True)
        self._session.send(command, partial(self._answered, installed_only), self._refusal(installed_only), owner=self)

    def _set_starting(self, is_starting: bool) -> None:
        super()._set_starting(is_starting)
        self.dismiss.setDisabled(is_starting)
        self.videos.show_busy(is_starting)

    def _answered(self, installed_only: bool, reply: Reply[QueuedVideos]) -> None:
        videos, session = reply.data.videos, self._session
        refusals = [(video.path.name, video.error) for video in videos if video.error]
        errors = [error for _, error in refusals]
        if len(refusals) == len(videos):
            shared = errors[0] if len({error.message for error in errors}) == 1 else remediable_error(errors)
            if shared:
                self._refusal(installed_only)(shared)
            else:
                self._set_starting(False)
                report_refusals(self, refusals)
            return
        jobs = sum(video.job_id is not None for video in videos)
        ready = len(videos) - len(refusals) - jobs
        told = [
            tr("Videos queued: {count}.", count=jobs),
            tr("Already finished: {count}.", count=ready) if ready else "",
        ]
        session.notify(" ".join(filter(None, told)))
        session.send(ChangeSettings(target_language=self.target.value))
        window = self.parentWidget()
        self.queued.emit(reply.data.series_id or next(video.project_id for video in videos if video.project_id))
        self.accept()
        if refusals and window:
            report_refusals(window, refusals)


def shared_name(paths: Sequence[Path]) -> str:
    """The words that several files' names all start with, short of their numbering. It may be empty."""
    columns = zip(*(re.split(r"[\s._]+", path.stem) for path in paths), strict=False)
    words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)] if paths[1:] else []
    return _NUMBERING.sub("", " ".join(words)).strip(" -–")[:MAX_PROJECT_NAME_LENGTH]


def likely_series(videos: Sequence[PickedVideo], every_series: Sequence[Series], cards: Sequence[ProjectCard]) -> str:
    """The id of the series that already has one of the videos, or whose name they start with. Empty for none."""
    paths = [video.path for video in videos if not video.error]
    wanted, name = set(map(str, paths)), shared_name(paths).casefold()
    holders = (card.series_id for card in cards if card.series_id and card.settings.source.path in wanted)
    return next(holders, "") or next((one.id for one in every_series if one.name.casefold() == name), "")
