"""What is left of an order once its project has changed, or its job has stopped."""

from dataclasses import replace

from core.errors import Notice
from core.languages import language_word
from core.messages import tr
from core.model.job import Job, Order
from core.model.project import Project


def replaces_transcript(job: Job) -> bool:
    """Any other job transcribes only because its project has no lines, or only some."""
    return job.operation == "retranscribe_project"


def order_left(job: Job, order: Order, project: Project) -> Order:
    """The order without languages that were removed, nor a transcription if the lines have come from elsewhere."""
    needless = project.is_transcribed and not replaces_transcript(job)
    return without_removed_languages(replace(order, transcribe=False) if needless else order, project)


def without_removed_languages(order: Order, project: Project) -> Order:
    def kept(languages: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(language for language in languages if language in project.dubs)

    exports = (replace(one, languages=kept(one.languages)) for one in order.exports)
    return replace(order, languages=kept(order.languages), exports=tuple(one for one in exports if one.languages))


def removal_notices(order: Order, project: Project) -> list[Notice]:
    return [
        Notice("languageRemoved", tr("The project no longer has {language}, so the job left it out.", language=word))
        for word in (language_word(one) for one in order.languages if one and one not in project.dubs)
    ]


def reopened(order: Order, first: Order | None) -> Order:
    """The order with each stage back in it that looks up what is missing, since lines may have changed after it ran."""
    names = [name for name in ("translate", "voice", "check") if first and getattr(first, name) == "missing"]
    return replace(order, **{name: getattr(first, name) for name in (*names, "fit")}) if names else order
