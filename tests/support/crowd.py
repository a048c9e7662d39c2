"""Several assistants and a person edit the same lines at once, and no acknowledged edit may be lost."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from core.commands.leases import HoldLease, ReleaseLease
from core.commands.segments.editing import EditSegments
from core.commands.segments.operations import SetText
from tests.support.assistant import served_library
from tests.support.faults import Host
from tests.support.projects import add_project


def crowd(folder, seconds, assistants=8):
    """Assistants count upwards in the same few lines, by reading and writing back, while a person types in them.

    Returns how many edits were acknowledged, having checked that each of them is in the counts.
    """
    with served_library(folder) as library, ThreadPoolExecutor(assistants + 1) as pool:
        project_id = add_project(library, 4).id
        library.bus.call(
            EditSegments(project_id=project_id, operations=[SetText(id=n, target_text="0") for n in range(1, 5)])
        )
        connected = threading.Barrier(assistants + 1)

        def turns(seed):
            connected.wait(120)
            choices, deadline = random.Random(seed), time.monotonic() + seconds
            while time.monotonic() < deadline:
                yield choices.randint(1, 4)
                time.sleep(choices.uniform(0, 0.05))

        def assistant(seed):
            made = Counter()
            with Host(folder) as host:
                for turn, line in enumerate(turns(seed)):
                    read = host.call("list_segments", projectId=project_id, filter={"ids": [line]})
                    edit = {
                        "op": "set_text",
                        "id": line,
                        "targetText": str(int(read["data"]["segments"][0]["targetText"]) + 1),
                    }
                    arguments = {
                        "expectedRevision": read["revision"],
                        "requestKey": f"{seed} {turn}",
                        "operations": [edit],
                    }
                    reply = host.call("edit_segments", projectId=project_id, **arguments)
                    assert reply.get("code") in (None, "revisionConflict", "editBusy"), reply
                    made[line] += reply["status"] == "ok"
            return made

        def person():
            made = Counter()
            for line in turns(-1):
                library.bus.call(HoldLease(holder="table", project_id=project_id, segment_ids=[line]))
                seen = int(library.projects.get(project_id).segments.get(line).target_text)
                time.sleep(0.05)
                library.bus.call(
                    EditSegments(project_id=project_id, operations=[SetText(id=line, target_text=str(seen + 1))])
                )
                library.bus.call(ReleaseLease(holder="table"))
                made[line] += 1
            return made

        editors = [pool.submit(person), *(pool.submit(assistant, seed) for seed in range(assistants))]
        made = sum((editor.result() for editor in editors), Counter())
        assert Counter({row.id: int(row.target_text) for row in library.projects.get(project_id).segments}) == made
        assert len(library.history.entries(project_id)) == made.total() + 1
        return made.total()
