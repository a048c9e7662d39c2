"""The long run of the fault harness. It stops at the first thing that is lost."""

import argparse
import os
import tempfile
from pathlib import Path

from tests.benchmarks.corpus import print_table
from tests.support.crowd import crowd
from tests.support.faults import Kills


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--crowd-seconds", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        if options.kills:
            for what, count in Kills(Path(scratch) / "kills", options.seed).run(options.kills).items():
                rows.append([what if isinstance(what, str) else "{} killed during {}".format(*what), count])
        if options.crowd_seconds:
            rows.append(
                ["edits by eight assistants and a person", crowd(Path(scratch) / "crowd", options.crowd_seconds)]
            )
    print_table(["What", "Count"], sorted(rows))


if __name__ == "__main__":
    main()
