"""A season by assistant: the calls and bytes that dub a folder of ten short episodes into three languages.

A real MCP client speaks to the real app through the proxy. It measures CPU time and memory as `season` does.
"""

import json
import tempfile
import threading
from pathlib import Path

import psutil

from core.commands.access import GrantPath
from core.library import Library
from tests.benchmarks import corpus as media
from tests.benchmarks.season import watch, write_season
from tests.support.assistant import ENDED, Assistant, running_app


def dub_folder(assistant, folder, exports, model):
    """Yields each call's tool and reply."""
    yield "list_media", assistant.call("list_media", path=str(folder))
    series = {"name": "Season", "languages": ["de", "fr", "pt"], "defaults": {"model": model}}
    dub = {"paths": [str(folder)], "outputFolder": str(exports)}
    yield "edit_series", (reply := assistant.call("edit_series", requestKey="season-1", dub=dub, **series))
    queued = reply["data"]
    while reply.get("state") not in ENDED:
        yield "get_job_status", (reply := assistant.call("get_job_status", jobId=queued["lastJobId"], waitMs=55_000))
    yield "list_series", assistant.call("list_series", seriesId=queued["seriesId"])


def measure(root, corpus, episodes, model):
    home, folder, exports = root / "library", root / "Season 1", root / "dubs"
    with Library(home) as library:
        for one in (folder, exports):
            one.mkdir()
            library.bus.call(GrantPath(path=str(one)))
    list(write_season(corpus, folder, episodes, 1))
    seen, rows = {"cpu": {}, "peak": 0}, {}
    with running_app(home) as process, Assistant(home) as assistant:
        threading.Thread(target=watch, args=(psutil.Process(process.pid), seen), daemon=True).start()
        for tool, reply in dub_folder(assistant, folder, exports, model):
            calls, size = rows.get(tool, (0, 0))
            rows[tool] = calls + 1, size + len(json.dumps(reply, separators=(",", ":")))
    media.print_table(("Tool", "Calls", "Bytes of replies"), [(tool, *row) for tool, row in rows.items()])
    print("States:", {state for one in reply["data"]["episodes"] for state in one["states"].values()})
    print("Files:", len(list(exports.iterdir())))
    print(f"CPU seconds an episode: {sum(seen['cpu'].values()) / episodes:.1f}. Peak, MB: {seen['peak'] // 10**6}")


def main():
    parser = media.arguments(__doc__)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--model", default="whisper-base")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        measure(Path(root), options.corpus, options.episodes, options.model)


if __name__ == "__main__":
    main()
