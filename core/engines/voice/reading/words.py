"""The words that a voice is given for a line."""

from core.engines.voice.reading.emoji import without_emoji


def spoken_words(text: str, language: str, voice: str) -> str:
    """`text`, which is an `Utterance`'s, as `voice` is given it."""
    return without_emoji(text)
