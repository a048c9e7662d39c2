"""What an assistant should do after a job, which depends on what the job did and on what its project still lacks."""

from core.commands.parts import LibraryParts
from core.errors import Notice
from core.messages import mark, tr
from core.model.dub_state import StateName
from core.model.job import Job, Order
from core.model.project import Project
from core.store.projects import ProjectCard

TRANSLATE_ADVICE = mark(
    "Read the lines with list_segments and compact: true, and write their translations with edit_segments. Or, if the "
    "user asks, call retranslate_segments."
)
VOICE_ADVICE = mark("Verify the lines with list_segments. Then, if the user asks, call revoice_segments.")
_BY_STATE: dict[StateName, str] = {
    "untranslated": TRANSLATE_ADVICE,
    "outdated": mark(
        "Some translations are outdated. Correct or confirm them: list_segments and review_project show them."
    ),
    "translated": VOICE_ADVICE,
    "dubbed": mark("Verify the lines with list_segments or review_project. Then check_segments, or export_project."),
    "exported": mark("The dub is as it was last exported. list_segments has its lines."),
}


def waiting_advice(library: LibraryParts, queue_position: int | None) -> str:
    wait = tr("Call get_job_status with this jobId and a waitMs, until the job ends.")
    is_held = queue_position and library.jobs.paused
    return tr("The user has paused the queue. Ask them to resume it in Dubroom.") + " " + wait if is_held else wait


def unfinished_advice(library: LibraryParts, project_id: str) -> str:
    if library.dubbing.orders_ahead(project_id):
        return tr("More lines are still arriving. Follow the job that list_jobs gives before you export.")
    return tr("The transcript is unfinished, and can't be exported. Ask the user to press Dub in Dubroom.")


def unfinished_notices(project: Project) -> tuple[Notice, ...]:
    notice = Notice("transcriptUnfinished", tr("Part of the video has not been transcribed yet."))
    return (notice,) if project.settings.unfinished else ()


def no_lines_advice(library: LibraryParts, project_id: str) -> str:
    if library.dubbing.orders_ahead(project_id):
        return tr("The project has no lines yet. See list_jobs for its transcription.")
    return tr("The project has no lines. If the user asks, call retranscribe_project, or add them with edit_segments.")


def job_advice(library: LibraryParts, job: Job) -> str:
    if job.error:
        return tr(
            "Tell the user why. See search_help for the code, or the troubleshoot_job prompt. Don't retry unasked."
        )
    card = library.projects.card(job.project_id) if job.project_id else None
    if job.active:
        advice = waiting_advice(library, library.jobs.position(job.id))
        has_lines = card and card.settings.unfinished and card.segment_count
        return f"{advice} {tr('list_segments already has the first lines.')}" if has_lines else advice
    if job.state == "cancelled":
        return tr("Tell the user. list_segments shows what had been saved.") if card else tr("Tell the user.")
    if not (card and job.first_order):
        return tr("Tell the user the result and every warning.")
    advice = _success_advice(library, job, job.first_order, card)
    if job.operation == "translate_video" and card.series_id and len(library.series.episode_ids(card.series_id)) > 1:
        return advice + " " + tr("That is one episode: list_series tells how the others' jobs ended.")
    return advice


def _success_advice(library: LibraryParts, job: Job, order: Order, card: ProjectCard) -> str:
    if order.exports:
        return tr(
            "Tell the user each file's path and size, and every warning. The work is done: use list_segments only if "
            "they want changes."
        )
    warn = tr("Tell the user every warning.") + " " if job.warnings else ""
    if order.check:
        is_flagged = any(notice.code == "linesMisread" for notice in job.warnings)
        heard = tr("Call review_project with problem: misread for what was heard, or go on to export_project.")
        return warn + (heard if is_flagged else tr("Go on to export_project."))
    if card.settings.unfinished:
        return warn + unfinished_advice(library, card.id)
    states = library.dub_states.of([card]).get(card.id, {})
    state = states.get(order.languages[0] if order.languages else card.settings.target_language)
    return warn + (tr(_BY_STATE[state.name]) if state else tr("Verify the lines with list_segments."))
