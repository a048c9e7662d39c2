"""The one catalog of messages, shared by the window, the command line and assistants.

Mark a message with `tr("Hello, {name}.", name=...)`, always with a literal. `mark` tags a literal that is translated
later, such as one in a module-level table. Values are substituted after translation, so they stay text.
"""

import resources

_catalog: dict[str, str] = {}
_language = "en"


def available_languages() -> list[str]:
    return ["en", *sorted(path.stem for path in (resources.FOLDER / "translations").glob("*.po"))]


def use_language(language: str) -> None:
    """Show messages in `language`, or in English if there is no catalog for it."""
    global _catalog, _language
    _language = language if language in available_languages() else "en"
    _catalog = {}
    if _language != "en":
        from babel.messages.pofile import read_po  # deferred: English starts without it

        with (resources.FOLDER / "translations" / f"{_language}.po").open("rb") as file:
            _catalog = {str(entry.id): str(entry.string) for entry in read_po(file) if entry.string and not entry.fuzzy}


def current_language() -> str:
    return _language


def tr(message: str, /, **values: object) -> str:
    translated = _catalog.get(message, message)
    return translated.format(**values) if values else translated


def mark(message: str) -> str:
    return message
