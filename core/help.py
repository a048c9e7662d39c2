"""The Help pages, and the search that the window and assistants share."""

import re
import sqlite3
import threading
from dataclasses import dataclass
from functools import cache

import resources

FOLDER = resources.FOLDER / "help"
_MAX_WORDS = 32
_WORD = re.compile(r"[^\W_]+")
_CREATE = """
    CREATE VIRTUAL TABLE sections
    USING fts5(page UNINDEXED, title, heading, text, unstemmed, tokenize='porter unicode61')
"""
_SEARCH = """
    SELECT page, title, heading, text FROM sections WHERE sections MATCH ?
    ORDER BY bm25(sections, 0, 2, 4, 1, 0.2) LIMIT ?
"""

_searching = threading.Lock()


@dataclass(frozen=True, slots=True)
class Page:
    name: str
    title: str
    text: str
    """The page as Markdown, with its title."""


@dataclass(frozen=True, slots=True)
class Section:
    page: str
    title: str
    heading: str
    """The section's heading, which is empty for a page's opening."""
    text: str


@cache
def pages() -> tuple[Page, ...]:
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.md"))}
    return tuple(Page(name, text.partition("\n")[0].removeprefix("# "), text) for name, text in texts.items())


def search(query: str, limit: int = 8) -> list[Section]:
    """The sections that best match any of the query's words, in any of their forms. The last may be unfinished."""
    words = _WORD.findall(query)[:_MAX_WORDS]
    if not words:
        return []
    # Quoted, so that no word is read as an operator.
    match = " OR ".join([*(f'"{word}"' for word in words), f'unstemmed:"{words[-1]}"*'])
    with _searching:
        return [Section(*row) for row in _index().execute(_SEARCH, (match, limit))]


@cache
def _index() -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute(_CREATE)
    for page in pages():
        for part in page.text.removeprefix(f"# {page.title}").split("\n## "):
            heading, _, text = part.partition("\n")
            # "allowan" is no prefix of the stem "allow". A digit at a word's end keeps the stemmer off it.
            unstemmed = _WORD.sub(r"\g<0>0", part)
            if text.strip():
                row = (page.name, page.title, heading, text.strip(), unstemmed)
                index.execute("INSERT INTO sections VALUES (?, ?, ?, ?, ?)", row)
    return index
