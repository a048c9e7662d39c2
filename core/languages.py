"""BCP 47 language tags."""

from functools import cache

from babel import Locale
from babel.core import get_locale_identifier, parse_locale

from core.errors import Code, DubroomError
from core.messages import current_language, tr

_NOT_LANGUAGES = {"und", "mul", "zxx", "root"}
_RENAMED = {"iw": "he", "in": "id", "jw": "jv"}
_SYNONYMS = {"no": "nb", "fil": "tl"}


def normalise_language(tag: str, field: str = "language") -> str:
    """`PT_br` becomes `pt-BR`. Refuses a tag that names no language."""
    try:
        language, territory, script = parse_locale(tag.strip().replace("_", "-"), sep="-")[:3]
    except ValueError:
        language, territory, script = "", None, None
    language = _RENAMED.get(language, language)
    if language not in _names("en") or language in _NOT_LANGUAGES:
        message = tr("{field} is not a language code. Use one such as en, de or pt-BR.", field=field)
        raise DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field=field)
    return get_locale_identifier((language, territory, script), sep="-")


def base_language(tag: str) -> str:
    """`pt-BR` gives `pt`."""
    return tag.partition("-")[0]


def usual_code(tag: str) -> str:
    """One code for a language that has two: Whisper hears `no`, and the translators write `nb`."""
    return _SYNONYMS.get(base_language(tag), base_language(tag))


def same_language(first: str, second: str) -> bool:
    return usual_code(first) == usual_code(second)


def language_name(tag: str) -> str:
    """The language's name in the language of the interface, capitalised to stand alone."""
    word = language_word(tag)
    return word[:1].upper() + word[1:]


def language_word(tag: str) -> str:
    """The language's name in the language of the interface, as it is written inside a sentence."""
    base, _, rest = tag.partition("-")
    return _names(current_language()).get(base, base) + (f" ({rest})" if rest else "")


def english_name(tag: str) -> str:
    """The language's English name, for a model's prompt, or an empty text if it has none."""
    return _names("en").get(base_language(tag), "")


@cache
def _names(language: str) -> dict[str, str]:
    return dict(Locale(language).languages)
