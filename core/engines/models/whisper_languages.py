"""The languages that Whisper knows. It is quick to import."""

from core.errors import Code, DubroomError
from core.languages import base_language, language_word
from core.messages import tr

_CODES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is it
ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn
so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh yue
"""
_TAGS = {"jw": "jv"}
_ALIASES = {"jv": "jw", "nb": "no", "fil": "tl", "cmn": "zh"}

LANGUAGES = tuple(_TAGS.get(code, code) for code in _CODES.split())
"""Whisper's languages, as BCP 47 tags."""


def whisper_code(tag: str) -> str:
    """Whisper's name for a language. Refuses one that it can't recognise."""
    code = _ALIASES.get(base_language(tag), base_language(tag))
    if language_tag(code) not in LANGUAGES:
        message = tr(
            "Speech in {language} can't be recognised. Give a transcript as a subtitle file instead.",
            language=language_word(tag),
        )
        raise DubroomError(Code.UNSUPPORTED_LANGUAGE, message, field="sourceLanguage")
    return code


def language_tag(code: str) -> str:
    return _TAGS.get(code, code)
