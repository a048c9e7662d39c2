"""German's case endings, as far as the words before a number tell them, and its ordinals, which end in a dot."""

import regex

from core.engines.voice.reading.context import END, START, Match, full_stop, rewrite, word_after, words_before
from core.engines.voice.reading.conventions import Language
from core.engines.voice.reading.spelling import ordinal

_DATIVE = {"ab", "an", "aus", "bei", "in", "mit", "nach", "seit", "von", "vor", "zu", "unter", "zwischen"}
_ACCUSATIVE = {"bis", "durch", "für", "gegen", "ohne", "um"}
_CONTRACTED = {"am", "im", "vom", "zum", "zur", "beim"}
_POSSESSIVE = "(?:[dkms]?ein|ihr|unser|euer|eur)"
_BEFORE_EN = regex.compile(rf"de[mns]|(?:dies|jed)e[mn]|{_POSSESSIVE}e[mnrs]")
_BEFORE_E = regex.compile(rf"der|die|das|ins|(?:dies|jed)e[rs]?|{_POSSESSIVE}e")
_TAKES_OBJECT = regex.compile(r"ha(?:be?|st|t|ben|bt|tten?)|gibt|gab|(?:brauch|kost|dauer|kauf|zahl)(?:en?|e?t|e?te)")
_NEUTER = regex.compile(r".*(?:mal|jahr|hundert|tausend|kind|spiel|tor|buch|haus|album|um|chen|ment|rennen|ziel)")
_MASCULINE = regex.compile(
    r".*(?:tag|monat|meter|dollar|euro|cent|punkt|mann|platz|löffel|liter|franken|hund|sohn|bruder|freund|fehler|versuch|schritt|kaffee|tee|apfel|wagen)"
)


def one(noun: str, before: list[str], language: Language) -> str:
    """The form of "ein" before a noun."""
    preposition, is_feminine = before[0].lower(), language.is_feminine(noun)
    if preposition in _DATIVE:
        return "einer" if is_feminine else "einem"
    if (preposition in _ACCUSATIVE or _TAKES_OBJECT.fullmatch(preposition)) and _MASCULINE.fullmatch(noun.lower()):
        return "einen"
    return "eine" if is_feminine else "ein"


def in_its_case(unit: str, before: list[str]) -> str:
    """A plural in "-er" takes an "n" in the dative: "nach 5 Kilometern"."""
    return regex.sub(r"^\w*(?:[mM]eter|[lL]iter)\b", r"\g<0>n", unit) if before[0].lower() in _DATIVE else unit


def regnal(number: int, feminine: bool, name: str, before: str, language: Language) -> str:
    """What follows a ruler's name, given the word before the name and its titles."""
    word = ordinal(number, language).capitalize()
    if name.endswith("s") and name[:-1].lower() in language.conventions.kings | language.conventions.queens:
        return f"{'der' if feminine else 'des'} {word}n"
    if before.lower() in _DATIVE:
        return f"{'der' if feminine else 'dem'} {word}n"
    if feminine:
        return f"die {word}"
    return f"den {word}n" if before.lower() in _ACCUSATIVE else f"der {word}"


def read_dotted_ordinals(text: str, language: Language) -> str:
    """A number before a dot may also end a sentence, so it takes an article or a month to make it an ordinal."""

    def read(match: Match) -> str | None:
        before, after = [word.lower() for word in words_before(match)], word_after(match)
        stop = full_stop(match, language)
        if stop and before[0] not in _CONTRACTED | {"den", "dem"}:
            return None
        ending = _ending(before, after, language)
        if ending is None:
            return None
        first = ordinal(int(match[1]), language) + ending + match[2] if match[1] else ""
        return first + ordinal(int(match[3]), language) + ending + stop

    if language.code != "de":
        return text
    # In "vom 3. bis 5. Mai" and "der 2. und 3. Platz", both take the same ending.
    number = "([1-9][0-9]{0,2})"
    return rewrite(rf"{START}(?:{number}\.( (?:und|oder|bis) ))?{number}\.{END}", text, read)


def _ending(before: list[str], noun: str, language: Language) -> str | None:
    """What is added to the form in "-e", or None if the number is not known to be an ordinal."""
    if before[0] in _CONTRACTED or _BEFORE_EN.fullmatch(before[0]):
        return "n"
    if _BEFORE_E.fullmatch(before[0]):
        is_oblique = before[0] in ("der", "dieser", "jeder") and (language.is_feminine(noun) or before[1] in _DATIVE)
        return "n" if is_oblique else ""
    if regex.fullmatch(_POSSESSIVE, before[0]):
        return "s" if _NEUTER.fullmatch(noun.lower()) else "r"
    if noun.lower() in language.months:
        return "n" if before[0] in _DATIVE | _ACCUSATIVE | {"und", "oder"} else "r"
    if noun.lower() in language.conventions.labels:
        return "" if language.is_feminine(noun) else "s" if _NEUTER.fullmatch(noun.lower()) else "r"
    return None
