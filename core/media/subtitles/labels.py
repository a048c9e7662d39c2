"""Speaker labels, such as `NARRATOR:` and `Tom (whispering):`, and how to tell them from words that are spoken."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from core.scripts import DIRECTION_MARKS, is_chinese_or_japanese

_ASIDE = r"(?:\([^()]*\)|\[[^\[\]]*\]|（[^（）]*）)"
_NAME = r"[^\W\d_][^\s:：,!?()\[\]（）\"“”«»，。]{0,24}(?: [^\s:：,!?()\[\]（）\"“”«»，。]{1,24}){0,3}"
_LABEL = re.compile(
    rf"(?P<before>[{DIRECTION_MARKS}]*(?:{_ASIDE} ?(?! ?[:：]))?)"
    rf"(?:(?P<name>{_NAME}) ?(?P<aside>{_ASIDE})?|[(\[](?P<enclosed>{_NAME})[)\]]) ?(?:：|:(?![\d/\\:)]))\s*"
)
_NUMBERED_PERSON = re.compile(r"(?i)(?:speaker|man|woman|person|voice|hablante|locuteur|sprecher|orador)[ _#]+\w{1,2}")
_HEADINGS = frozenset(
    """
    note notes warning caution danger attention important notice tip hint step part chapter episode lesson rule example
    question answer problem solution result source subject title update news breaking remember listen look first second
    third next finally number day option figure error ps fact reason conclusion summary translation subtitles
    ok okay fyi btw urgent alert spoiler disclaimer reminder bonus pros cons ingredients method goal verdict definition
    monday tuesday wednesday thursday friday saturday sunday fazit ergebnis résultat resultado risultato
    nota aviso advertencia atención importante consejo paso parte capítulo ejemplo pregunta respuesta recuerda mira
    escucha atenção dica passo exemplo pergunta resposta lembre-se olha remarque avertissement conseil étape partie
    chapitre exemple réponse écoute hinweis achtung warnung wichtig tipp schritt teil kapitel beispiel frage antwort
    also merke attenzione consiglio capitolo esempio domanda risposta ricorda внимание примечание вопрос ответ 注意 注
    """.split()  # noqa: SIM905
)
"""What stands before a colon in the way that a name does, and is spoken."""
_ALSO_NAMES = frozenset(("day", "friday", "first", "second", "third", "mira"))
_BEFORE_ROLES = frozenset(("first", "second", "third", "news"))
_NO_ROLES = frozenset(("of", "off", "up", "thing", "things", "place", "prize", "point", "flash"))
_PARTICLES = frozenset(("de", "del", "da", "di", "la", "le", "van", "von", "der", "bin", "al", "on", "in", "&"))
_LONGEST_UNSPACED_NAME = 6
_LONGEST_SHOUT_WORDS = 2
_CUES_FOR_A_LABEL = 6
"""A file that has a label for every so many cues is a labelled dialogue."""


class SpeakerLabel(NamedTuple):
    name: str
    rest: str
    """The row without the label."""


class SpeakerLabels:
    """The labels of one file.

    A name in capitals before ordinary text is a label by convention. Any other could be a spoken word, so it counts
    only in a file that keeps labelling its speakers that way.
    """

    def __init__(self, rows: Iterable[str], cue_count: int) -> None:
        self._found: dict[str, SpeakerLabel] = {}
        candidates = [(row, match) for row in rows if (":" in row or "：" in row) and (match := _match(row))]
        self._counts = counts = Counter(_name(match).casefold() for _, match in candidates)
        plain = [match for _, match in candidates if not _is_marked(match)]
        names = {_name(match).casefold() for match in plain}
        is_dialogue = _CUES_FOR_A_LABEL * len(plain) >= cue_count and (
            any(counts[name] > 1 for name in names) or (len(names) > 1 and len(plain) >= cue_count)
        )
        spellings: dict[str, str] = {}
        for row, match in candidates:
            name, rest = _name(match), row[match.end() :]
            recurs = counts[name.casefold()] > 1
            opens_sentence = not rest[:1].islower()
            if (recurs or opens_sentence) and (is_dialogue or _is_marked(match) or (recurs and name.isupper())):
                spelling = spellings.setdefault(name.casefold(), _as_a_name(name))
                self._found[row] = SpeakerLabel(spelling, match["before"] + rest)

    def recurs(self, label: SpeakerLabel) -> bool:
        return self._counts[label.name.casefold()] > 1

    def of(self, row: str) -> SpeakerLabel | None:
        return self._found.get(row)


def _name(match: re.Match[str]) -> str:
    return (match["name"] or match["enclosed"]).replace("_", " ")


def _match(row: str) -> re.Match[str] | None:
    if not (match := _LABEL.match(row)):
        return None
    name = _name(match)
    words = name.split()
    if _is_heading(name.casefold().split()) or any(len(word) > 4 and word.endswith(".") for word in words):
        return None
    if is_chinese_or_japanese(name[0]):
        return match if len(name) <= _LONGEST_UNSPACED_NAME else None
    if name.upper() == name.lower():  # The script has no capitals.
        return match if len(words) <= 2 else None
    is_name = name[0].isupper() and not any(word[0].islower() and word not in _PARTICLES for word in words)
    return match if is_name else None


def _is_heading(words: list[str]) -> bool:
    """As in "Step one" and "Fun fact", but not "News anchor", "First officer" or "Mr. Day"."""
    if words[-1] in _HEADINGS and words[-1] not in _ALSO_NAMES:
        return True
    return words[0] in _HEADINGS and not (words[0] in _BEFORE_ROLES and len(words) > 1 and words[1] not in _NO_ROLES)


def _is_marked(match: re.Match[str]) -> bool:
    """Whether its form alone shows that it is a label."""
    name, rest = _name(match), match.string[match.end() :]
    if match["enclosed"] or match["aside"] or _NUMBERED_PERSON.fullmatch(name):
        return True
    in_capitals = len(name) > 1 and re.sub(r"\bMa?c(?=[A-Z])", "", name).isupper()
    # Captions that are all in capitals set a label apart the other way round. A few such words are only a shout.
    if rest.isupper() and len(rest.split()) > _LONGEST_SHOUT_WORDS:
        return not in_capitals and len(name) > 1 and name.istitle()
    return in_capitals


def _as_a_name(name: str) -> str:
    if not name.isupper():
        return name
    titled = re.sub(r"(?<=\w['’])S\b", "s", name.title())
    return re.sub(r"\b(?:Tv|Dj|Pa|Gps)\b", lambda match: match[0].upper(), titled)
