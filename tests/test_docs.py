"""The manual's links, source paths and command-line options match the project."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from app.cli.arguments import parser

ROOT = Path(__file__).parents[1]
HELP = ROOT / "resources" / "help"
PAGES = {
    path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *HELP.glob("*.md"))
}


def anchors(text: str) -> set[str]:
    headings = re.findall(r"^#+ (.+)$", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links() -> Iterator[tuple[Path, Path, str]]:
    """Each link within the project, as its page, its target and its anchor."""
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            yield page, (page.parent / name).resolve() if name else page, anchor


def options(grammar: argparse.ArgumentParser) -> Iterator[str]:
    for action in grammar._actions:
        yield from action.option_strings[:1]
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                yield from options(command)


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links()
        if not target.exists() or (anchor and anchor not in anchors(PAGES[target]))
    ]
    assert broken == []


def test_help_links_only_to_pages_that_the_app_ships():
    assert [target for page, target, _ in links() if page.parent == HELP != target.parent] == []


def test_the_readme_lists_every_page_of_the_docs():
    listed = {target for page, target, _ in links() if page.name == "README.md"}
    assert set(ROOT.glob("docs/*.md")) - listed == set()


def test_every_source_path_exists():
    path = r"`((?:app|core|mcp_bridge|packaging|resources|tests)/[a-z0-9_/.-]*)`"
    named = {name for text in PAGES.values() for name in re.findall(path, text)}
    examples = {"resources/translations/fr.po"}
    assert [name for name in sorted(named - examples) if not (ROOT / name).exists()] == []


def test_every_file_name_and_module_exists():
    folders = ("app", "core", "mcp_bridge", "packaging", "tests")
    sources = [ROOT / "dev.py", *(path for folder in folders for path in (ROOT / folder).rglob("*.py"))]
    text = "\n".join(PAGES.values())
    assert set(re.findall(r"`(\w+\.py)`", text)) - {path.name for path in sources} == set()
    modules = re.findall(r"-m (tests[a-z_.]*[a-z])\b(?!\.[A-Z])", text)
    assert [name for name in modules if ROOT / f"{name.replace('.', '/')}.py" not in sources] == []


def test_help_names_every_option_of_the_command_line_and_no_other():
    named = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", PAGES[HELP / "command-line.md"]))
    assert named - {"--help"} == set(options(parser())) - {"-h"}
