"""An assistant's tools, called straight on a library's bus, for tests that have no use for the proxy."""

from itertools import count

from core.commands.envelope import envelope, error_envelope
from core.commands.registry import tools
from core.errors import DubroomError
from core.model.history import Actor

ASSISTANT = Actor("assistant", "Test host")
_keys = count(1)


def call(library, tool, /, **arguments):
    """The envelope of the reply or of the refusal."""
    command = tools()[tool]
    try:
        return envelope(library.bus.call(library.bus.parse(command, arguments), ASSISTANT), command.tool.top_level)
    except DubroomError as error:
        return error_envelope(error)


def change(library, tool, project_id, /, **arguments):
    """Like `call`, with the project's revision and a new request key."""
    given = {"projectId": project_id, "expectedRevision": library.projects.card(project_id).revision}
    keyed = {} if tool == "project_history" else {"requestKey": f"key {next(_keys)}"}
    return call(library, tool, **given | keyed | arguments)


def finish(library, job_id):
    """Waits for a job that must succeed."""
    job = library.jobs.wait(job_id, 60)
    assert job.state == "succeeded", job.error
    return job
