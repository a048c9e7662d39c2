"""Starting from a video: a new project, or a whole dub."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field
from pydantic.alias_generators import to_camel

from core.commands.advice import TRANSLATE_ADVICE, VOICE_ADVICE
from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.dubs.acceptance import Accepted, OutputFile, accept, as_ordered_by, checked_destinations
from core.commands.fields import ADDED_LATER, EXPLAINED, FilePath, Language, Queue, RequestKey
from core.commands.glossaries import with_glossary_file
from core.commands.idempotency import Keyed, once, replay, seen_in
from core.commands.jobs import JOB_KEYS
from core.commands.parts import LibraryParts
from core.commands.projects.choices import Choices, new_project, save_new_project
from core.dubbing.destinations import final_path, holds_sound
from core.dubbing.plan import Plan
from core.engines.models import catalog
from core.engines.providers.registry import KINDS
from core.errors import Code, DubroomError, Notice, invalid
from core.fingerprint import fingerprint
from core.languages import language_name, normalise_language
from core.messages import tr
from core.model.defaults import Defaults
from core.model.job import Destination, JobState, Order, Stem, SubtitleText
from core.model.project import Project
from core.model.series import Series

_MOST_PLANS = 100
_FROM_THE_JOB = ("job_id", "state", "queue_position")
_SPEAKERS_WAIT_SECONDS = 40.0
"""How long create_project waits for the speakers to be found. Hosts give up on a call after a minute."""


class Created(Data):
    project_id: str
    job_id: str | None
    """None when the lines came from subtitles, and they and their speakers are already there."""
    operation: str
    accepted_revision: int
    state: JobState | None = None
    queue_position: int | None = Field(default=None, exclude_if=lambda position: position is None)


class CreateProject(Choices, Keyed[Created]):
    """Make a project with only a transcript, as a job, with prepare_translation's choices. Then translate it yourself,
    free: list_segments, edit_segments, revoice_segments, export_project.

    The user must have picked the video in Dubroom. With subtitles the lines are there at once, and jobId is null unless
    their speakers are still being found. After voicing, even_out_acceleration gives hurried lines more room.
    """

    tool = Tool("create_project", "Create a project", open_world=True, top_level=JOB_KEYS)
    exclusive = False

    find_speakers: Annotated[bool | None, ADDED_LATER, EXPLAINED] = None
    """With subtitles, false skips listening for speakers, so there is no job."""
    queue: Queue = False

    def run(self, context: Context) -> Reply[Created]:
        former = self.model_copy(update=self.former_defaults()).inputs()
        reply = replay(context, self.request_key, self.inputs(), Created, former) or self._create(context)
        has_subtitles = _names_subtitles(self) and context.actor.kind != "person"
        return self._with_speakers(context, reply, reply.data.job_id) if has_subtitles and reply.data.job_id else reply

    def _with_speakers(self, context: Context, accepted: Reply[Created], job_id: str) -> Reply[Created]:
        """Wait for the speakers, so that the caller can go on to edit the lines with the revision in this reply."""
        jobs, key = context.library.jobs, self.request_key and fingerprint("speakers", self.request_key)
        if earlier := replay(context, key, self.inputs(), Created):
            return earlier
        job = jobs.wait(job_id, 0 if jobs.position(job_id) else _SPEAKERS_WAIT_SECONDS, context.abandoned)
        if job.state != "succeeded":
            return accepted
        ready = _ready(context.library.projects.get(accepted.data.project_id), job.warnings)
        return once(context, key, self.inputs(), Created, lambda: ready)

    def _create(self, context: Context) -> Reply[Created]:
        library = context.library
        project, warnings, first = _new_project(library, self)
        order = replace(first, languages=())
        if self.find_speakers is False and not order.transcribe:
            order = order.without(("find_speakers", "name_speakers"))
        planned = library.dubbing.prepare(project, as_ordered_by(context, order))

        def create() -> Reply[Created]:
            save_new_project(library, project, self.series_id)
            ready = _ready(project, warnings)
            if not (order.transcribe or planned.has_work):
                return ready
            # Subtitles are never refused as busy, since their lines need no job.
            job = accept(context, "create_project", planned, warnings, queue=self.queue or not order.transcribe)
            data = ready.data.model_copy(update={name: getattr(job.data, name) for name in _FROM_THE_JOB})
            return Reply(data, job.summary, job.status, job.revision, job.warnings, job.next)

        return once(context, self.request_key, self.inputs(), Created, create)


def _ready(project: Project, warnings: tuple[Notice, ...]) -> Reply[Created]:
    data = Created(project_id=project.id, job_id=None, operation="create_project", accepted_revision=project.revision)
    summary = tr("The project is ready, with its lines.")
    is_translated = any(segment.has_words for segment in project.segments)
    advice = tr(VOICE_ADVICE) if is_translated else tr(TRANSLATE_ADVICE)
    return Reply(data, summary, "ok", project.revision, warnings, advice)


class StartDub(Choices, Command[Accepted]):
    """A person's whole dub: a new project and one job, which installs the models that it lacks."""

    exclusive = False

    more_languages: list[Language] = Field(default_factory=list)
    """Languages to dub beside the target language, from the same transcript."""
    output_path: FilePath | None = None
    """One file for all the languages. With neither this nor `outputs`, nothing is exported yet."""
    outputs: list[OutputFile] = Field(default_factory=list)
    overwrite: bool = False
    subtitle_text: SubtitleText = "translated"
    stem: Stem = "mix"
    transcript_only: bool = False
    check: bool = False
    """Listen back to the recordings before the export."""
    installed_only: bool = False
    """Download nothing, and use the best installed model in place of any that is missing."""

    def run(self, context: Context) -> Reply[Accepted]:
        project, warnings, first = _new_project(context.library, self, self.more_languages)
        named = (normalise_language(language) for language in self.more_languages)
        languages = tuple(dict.fromkeys([project.language, *named, *project.languages]))
        exports = [output.destination(self.overwrite, self.subtitle_text, self.stem) for output in self.outputs]
        if self.output_path:
            exports.append(Destination(self.output_path, self.overwrite, self.subtitle_text, languages, self.stem))
        for language in {language for destination in exports for language in destination.languages if language}:
            seen_in(project, language)
        order = replace(whole_order(first), languages=languages, exports=tuple(exports))
        if self.transcript_only:
            order = order.without(("translate", "voice", "fit"))
        elif exports and not any(map(holds_sound, exports)):
            order = order.without(("voice", "fit"))
        if self.check and not order.voice:
            raise invalid("check", tr("Subtitles have no voices to listen back to. Leave out --check, or write a dub."))
        order = replace(order, check="missing" if self.check else ())
        order = _with_outputs(context, self, project, as_ordered_by(context, order, self.installed_only))
        return _start(context, self, context.library.dubbing.prepare(project, order), warnings)


class Option(Data):
    value: str
    label: str


class InputQuestion(Data):
    argument: str
    prompt: str
    options: list[Option]


class PreparedDub(Data):
    plan_id: str | None = None
    choices: dict[str, Any]
    """Sent back as arguments, they prepare the same plan. Null is settled once the video has been heard."""
    first_voice: str | None = None
    questions: list[InputQuestion] = Field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _KeptPlan:
    """What a planId stands for: the request, and the fingerprints that its request key must match."""

    request: "PrepareTranslation"
    inputs: str
    former_inputs: str


class PrepareTranslation(Choices, Command[PreparedDub]):
    """Check the choices for dubbing a whole video, and get a planId for translate_video. Nothing starts. Tell the user
    the choices and warnings first. Languages are BCP 47. Left out, the source's is detected, and model (the
    recogniser), translator and voice are the best installed. transcriptPath, translationPath or a track in
    embeddedSubtitles give the lines from subtitles. Tracks count from 0.

    The user must have picked the video, and the output's folder, in Dubroom. If a choice is missing the status is
    needs_input, with its options.
    """

    tool = Tool("prepare_translation", "Prepare a dub", read_only=True, top_level=("planId", "choices"))
    exclusive = False

    output_path: Annotated[FilePath, EXPLAINED]
    """Ends in mp4, mov, mkv or webm, or for sound alone in m4a, mp3, wav, flac or ogg."""
    overwrite: bool = False
    """Replace a file that Dubroom wrote earlier."""
    require_full_dub: Annotated[bool, EXPLAINED] = False
    """In an edition with a dub allowance, fail rather than dub only part."""

    def run(self, context: Context) -> Reply[PreparedDub]:
        library = context.library
        library.grants.readable(self.video_path)
        library.outputs.permitted(self.output_path, context.actor)
        project, warnings, first = _new_project(library, self)
        settings = project.settings
        choices = self.model_dump(mode="json", exclude_none=True) | {
            "videoPath": settings.source.path,
            "outputPath": str(final_path(library.outputs, settings.source, self.output_path, context.actor)),
            "sourceLanguage": settings.source_language or None,
            "targetLanguage": settings.target_language or None,
            "audioMode": settings.audio_mode,
            "keepOriginalTrack": settings.keep_original_track,
            "subtitleTracks": settings.subtitle_tracks,
        }
        if not settings.target_language:
            options = [Option(value=tag, label=language_name(tag)) for tag in catalog.target_languages()]
            question = InputQuestion(argument="targetLanguage", prompt=tr("Dub into which language?"), options=options)
            advice = tr("Ask the user, then call prepare_translation again with the answer.")
            return Reply(
                PreparedDub(choices=choices, questions=[question]), question.prompt, "needs_input", next=advice
            )
        order = self.order(first)
        planned = library.dubbing.prepare(project, replace(order, require_full_dub=False))
        model, translator, voice = (next((one.id for one in planned.engines(kind)), None) for kind in KINDS)
        choices |= {
            "model": model,
            "translator": translator,
            "voice": self.voice or None,
        }
        inputs = fingerprint("translate_video", choices)
        former = fingerprint("translate_video", choices | {to_camel(k): v for k, v in self.former_defaults().items()})
        try:
            _with_outputs(context, self, project, order)
        except DubroomError as error:
            # A caller that lost its reply prepares the same plan again, when its job may have written the output.
            if not any(map(library.requests.knows, (inputs, former))):
                raise
            message = tr(
                "This dub was started before, and only its requestKey will be accepted. {why}", why=error.message
            )
            warnings += (Notice(error.code.value, message),)
        warnings += tuple(notice for notice in planned.warnings if notice.code != Code.FREE_TIER_LIMITED)
        if allowance := library.settings.read().dub_allowance:
            message = tr("This edition dubs only the first {allowance} lines of a video.", allowance=allowance)
            warnings += (Notice("freeTierLimit", message),)
        plans, plan_id = library.connections.setdefault(context.actor.connection, {}), secrets.token_hex(8)
        plans[plan_id] = _KeptPlan(self, inputs, former)
        if len(plans) > _MOST_PLANS:
            del plans[next(iter(plans))]
        data = PreparedDub(plan_id=plan_id, choices=choices, first_voice=voice)
        advice = tr("Tell the user the choices and warnings. When they agree, call translate_video with this planId.")
        if order.transcribe and not (settings.source_language or translator):
            advice += " " + tr(
                "The translator is chosen once the language is heard, and the job fails if none is installed for it. "
                "Give sourceLanguage to check that now."
            )
        return Reply(data, tr("The plan is ready. Nothing has started."), "ready", warnings=warnings, next=advice)

    def order(self, first: Order) -> Order:
        exports = (Destination(self.output_path, self.overwrite, languages=first.languages),)
        return replace(whole_order(first), exports=exports, require_full_dub=self.require_full_dub)


class TranslateVideo(Command[Accepted]):
    """Start a prepared plan, as a job: transcribe, translate, voice and export. Only when asked: providers may charge.
    After a lost reply, prepare again and reuse the requestKey.

    A plan belongs to the connection that prepared it, and the job goes on if you disconnect. The same choices with the
    same requestKey give the same job, not a second one.
    """

    tool = Tool("translate_video", "Dub a video", destructive=True, open_world=True, top_level=JOB_KEYS)
    exclusive = False

    plan_id: str = Field(min_length=1, max_length=100)
    request_key: RequestKey
    queue: Queue = False

    def run(self, context: Context) -> Reply[Accepted]:
        library = context.library
        plan: _KeptPlan | None = library.connections.get(context.actor.connection, {}).get(self.plan_id)
        if plan is None:
            message = tr("This connection has no such plan. Prepare it again.")
            raise DubroomError(Code.PLAN_NOT_FOUND, message, field="planId")
        if earlier := replay(context, self.request_key, plan.inputs, Accepted, plan.former_inputs):
            return earlier
        project, warnings, first = _new_project(library, plan.request)
        order = _with_outputs(context, plan.request, project, plan.request.order(first))
        start = partial(_start, context, plan.request, library.dubbing.prepare(project, order), warnings, self.queue)
        return once(context, self.request_key, plan.inputs, Accepted, start)


def _new_project(
    library: LibraryParts, choices: Choices, more_languages: Sequence[str] = ()
) -> tuple[Project, tuple[Notice, ...], Order]:
    return prepared_project(library, choices, more_languages, choices.series(library), Defaults())


def prepared_project(
    library: LibraryParts, choices: Choices, more_languages: Sequence[str], series: Series | None, given: Defaults
) -> tuple[Project, tuple[Notice, ...], Order]:
    """A project that is checked and not yet saved, its warnings, and the order that completes its transcript."""
    project = new_project(library, choices, more_languages, series, given)
    order = Order((project.language,), named_voice=choices.voice, name_speakers=series is not None)
    project, notices = with_glossary_file(library.grants, project, choices.glossary_path)
    if not _names_subtitles(choices):
        if choices.subtitle_offset_ms:
            message = tr("An offset moves subtitles. Give a transcript or a translation with it, or leave it out.")
            raise invalid("subtitleOffsetMs", message)
        return project, notices, replace(order, transcribe=True)
    from core.commands.dubs.from_subtitles import with_subtitles  # deferred: most projects start from speech

    project, warnings, find_speakers = with_subtitles(library, choices, project)
    return project, notices + warnings, replace(order, find_speakers=find_speakers)


def _names_subtitles(choices: Choices) -> bool:
    return bool(choices.transcript_path or choices.translation_path or choices.embedded_subtitles is not None)


def whole_order(first: Order) -> Order:
    return replace(first, translate="missing", voice="missing", fit=True)


def _with_outputs(context: Context, choices: Choices, project: Project, order: Order) -> Order:
    """The order with its destinations checked, and given their final names."""
    paths = filter(
        None, (choices.transcript_path, choices.translation_path, choices.background_path, choices.glossary_path)
    )
    inputs = [context.library.grants.readable(path) for path in paths]
    return replace(order, exports=checked_destinations(context, project, order.exports, inputs))


def _start(
    context: Context, choices: Choices, planned: Plan, warnings: tuple[Notice, ...], queue: bool = False
) -> Reply[Accepted]:
    with context.library.database.transaction():
        save_new_project(context.library, planned.project, choices.series_id)
        return accept(context, "translate_video", planned, warnings, queue=queue)
