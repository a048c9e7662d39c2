"""The words that a voice is given for a line. This is pure, and imports no engine, so the window can show them."""

_ON_DEVICE = ("piper:", "kokoro:", "espeak:")


def spoken_words(text: str, language: str, voice: str) -> str:
    """`text`, which is an `Utterance`'s, as `voice` is given it. No recording's address depends on the result.

    A provider's voice reads numbers and abbreviations from their context by itself, so it is only spared the emoji.
    """
    # Deferred: the rules and their data stay out of the window's memory until a line is shown.
    from core.engines.voice.reading.emoji import without_emoji
    from core.engines.voice.reading.rules import read_aloud

    return read_aloud(text, language) if voice.startswith(_ON_DEVICE) else without_emoji(text) or text
