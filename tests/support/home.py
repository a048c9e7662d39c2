"""Prepares a library through the commands that Settings and the file picker send.

python -m tests.support.home DIR [--mcp] [--grant PATH]... [--allowance N]
"""

import argparse
from pathlib import Path

from core.commands.access import GrantPath
from core.commands.settings import ChangeSettings
from core.library import Library


def prepare_home(folder, mcp=False, grants=(), allowance=None):
    with Library(Path(folder).resolve()) as library:
        library.bus.call(ChangeSettings(mcp_enabled=mcp, dub_allowance=allowance))
        for path in grants:
            library.bus.call(GrantPath(path=str(path)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--mcp", action="store_true")
    parser.add_argument("--grant", dest="grants", action="append", default=[], metavar="PATH")
    parser.add_argument("--allowance", type=int, metavar="N")
    prepare_home(**vars(parser.parse_args()))
