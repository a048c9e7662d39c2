"""The Help pages, and the search that the window and assistants share."""

import re
import sqlite3
import threading
from dataclasses import dataclass
from functools import cache

import resources

FOLDER = resources.FOLDER / "help"
_MAX_WORDS = 32

_searching = threading.Lock()


@dataclass(frozen=True, slots=True)
class Page:
    name: str
    title: str
    text: str
    """Markdown, with its title."""


@dataclass(frozen=True, slots=True)
class Section:
    page: str
    title: str
    heading: str
    """Empty for a page's opening."""
    text: str


@cache
def pages() -> tuple[Page, ...]:
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.md"))}
    return tuple(Page(name, text.partition("\n")[0].removeprefix("# "), text) for name, text in texts.items())


def search(query: str, limit: int = 8) -> list[Section]:
    """The sections that best match any of the query's words, in any of their forms. The last may be unfinished."""
    words = re.findall(r"[^\W_]+", query)[:_MAX_WORDS]
    if not words:
        return []
    # Quoted, so that no word is read as an operator.
    match = " OR ".join([*(f'"{word}"' for word in words), f'"{words[-1]}"*'])
    with _searching:
        rows = _index().execute(
            "SELECT * FROM sections WHERE sections MATCH ? ORDER BY bm25(sections, 0, 2, 4, 1) LIMIT ?", (match, limit)
        )
        return [Section(*row) for row in rows]


@cache
def _index() -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute(
        "CREATE VIRTUAL TABLE sections USING fts5(page UNINDEXED, title, heading, text, tokenize='porter unicode61')"
    )
    for page in pages():
        for part in f"\n{page.text.partition(chr(10))[2]}".split("\n## "):
            heading, _, text = part.partition("\n")
            if text.strip():
                index.execute(
                    "INSERT INTO sections VALUES (?, ?, ?, ?)", (page.name, page.title, heading, text.strip())
                )
    return index
