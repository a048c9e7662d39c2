"""Bring every catalog in resources/translations up to date with the source, and list what is left to translate.

python packaging/update_translations.py
"""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "core", "mcp_bridge")

# Babel's own header holds dates and made-up addresses.
HEADER = r"""msgid ""
msgstr ""
"Project-Id-Version: Dubroom\n"
"Language: {language}\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=utf-8\n"
"Content-Transfer-Encoding: 8bit\n"

"""


def marked_messages() -> list[str]:
    """Sorted, so that moving code changes no catalog."""
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    found = (entry for path in paths for entry in extract_from_file("python", path, {"tr": None, "mark": None}))
    return sorted({str(message) for _, message, _, _ in found})


def update(path: Path, messages: list[str]) -> list[str]:
    """Leaves the catalog with exactly these messages. Returns those that have no translation yet."""
    with path.open("rb") as file:
        known = read_po(file)
    catalog = Catalog()
    for message in messages:
        catalog[message] = known.get(message) or known.add(message, "")
    with path.open("wb") as file:
        file.write(HEADER.format(language=path.stem).encode())
        write_po(file, catalog, width=0, omit_header=True, no_location=True)
    return [message for message in messages if not catalog[message].string]


def main() -> None:
    messages = marked_messages()
    for path in sorted((ROOT / "resources" / "translations").glob("*.po")):
        untranslated = update(path, messages)
        print(f"{path.name}: {len(untranslated)} of {len(messages)} messages are untranslated")
        for message in untranslated:
            print(f"  {message!r}")


if __name__ == "__main__":
    main()
