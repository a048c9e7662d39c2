"""The catalogs agree with the source, and their messages reach people and assistants."""

import ast
import re
import runpy
import subprocess
from functools import cache
from string import Formatter

import pytest
from babel.messages.pofile import read_po

import resources
from core.messages import available_languages, current_language, tr, use_language
from core.settings import SettingsFile
from tests.support.assistant import APP, ROOT, Assistant, RawHost, environment, running_app

SCRIPT = runpy.run_path(str(ROOT / "packaging" / "update_translations.py"))
NAMES = re.compile(r"`[^`]+`|(?<!\S)--?[a-z][\w-]*|\b[a-z]+[A-Z]\w*|\b\w+_\w+")  # commands, flags, fields and tools
each_language = pytest.mark.parametrize("language", available_languages()[1:])
marked_messages = cache(SCRIPT["marked_messages"])


@cache
def catalog(language):
    with (resources.FOLDER / "translations" / f"{language}.po").open("rb") as file:
        return {entry.id: entry.string for entry in read_po(file) if entry.id}


def translated(language):
    return [(message, translation) for message, translation in catalog(language).items() if translation]


def placeholders(text):
    return {(name, spec, conversion) for _, name, spec, conversion in Formatter().parse(text) if name is not None}


@cache
def modules():
    paths = (path for package in SCRIPT["PACKAGES"] for path in (ROOT / package).rglob("*.py"))
    return {path.relative_to(ROOT): [*ast.walk(ast.parse(path.read_bytes()))] for path in paths}


def is_call(node, *names):
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def assigned(name, nodes):
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if any(isinstance(target, ast.Name) and target.id == name for target in targets):
                yield node.value


def may_be_unmarked(text, nodes):
    """Follows a look-up to the tables of its module. A parameter or an attribute is taken on trust."""
    match text:
        case ast.Name(id=name):
            return name.isupper() and any(may_be_unmarked(value, nodes) for value in assigned(name, nodes))
        case ast.Subscript(value=table) | ast.Call(func=ast.Attribute(value=table, attr="get" | "pop")):
            return may_be_unmarked(table, nodes)
        case ast.Dict(values=values) | ast.BoolOp(values=values):
            return any(may_be_unmarked(value, nodes) for value in values)
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return may_be_unmarked(left, nodes) or may_be_unmarked(right, nodes)
        case ast.Tuple(elts=[first, *_]):
            return may_be_unmarked(first, nodes)
    return not (is_call(text, "mark") or isinstance(text, ast.Attribute))


def faults(nodes):
    """The lines whose message can't be extracted, or is not given its values. `**values` is taken on trust."""
    for call in (node for node in nodes if is_call(node, "tr", "mark")):
        text, given = call.args[0], {keyword.arg for keyword in call.keywords}
        if not isinstance(text, ast.Constant):
            if is_call(call, "mark") or may_be_unmarked(text, nodes):
                yield call.lineno
        elif is_call(call, "tr") and None not in given and given != {name for name, *_ in placeholders(text.value)}:
            yield call.lineno


@pytest.fixture
def spanish():
    use_language("es")
    yield
    use_language("en")


@pytest.fixture
def spanish_library(tmp_path):
    SettingsFile(tmp_path / "library").update(lambda settings: settings.model_copy(update={"language": "es"}))
    return tmp_path / "library"


def test_every_message_is_translated_into_spanish():
    missing = [message for message in marked_messages() if not catalog("es").get(message)]
    assert not missing, "Run packaging/update_translations.py, and translate what it lists."


@each_language
def test_no_translation_is_obsolete(language):
    assert not catalog(language).keys() - set(marked_messages()), "Run packaging/update_translations.py."


@each_language
def test_translations_have_the_same_placeholders(language):
    assert not [pair for pair in translated(language) if placeholders(pair[0]) != placeholders(pair[1])]


@each_language
def test_translations_keep_commands_flags_fields_and_tools_as_they_are(language):
    for message, translation in translated(language):
        assert all(name in translation for name in NAMES.findall(message)), translation


@each_language
def test_a_path_through_settings_names_the_pages_as_the_window_does(language):
    words = dict(translated(language))
    pages = "General|Models|Providers|File access|MCP|About"
    for message, translation in words.items():
        for page in re.findall(f"Settings → ({pages})", message):
            assert f"{words.get('Settings', 'Settings')} → {words.get(page, page)}" in translation


@each_language
def test_each_menu_has_a_key_of_its_own(language):
    menus = [translation or message for message, translation in catalog(language).items() if message.startswith("&")]
    keys = {key.lower() for menu in menus for key in re.findall(r"&(\w)", menu)}
    assert len(keys) == len(menus) > 0


def test_every_message_in_the_source_can_be_extracted_and_is_given_its_values():
    assert not [f"{path}:{line}" for path, nodes in modules().items() for line in faults(nodes)]


@pytest.mark.parametrize(
    "source",
    [
        'tr(f"Saved {name}.")',
        'tr("Saved " + name)',
        'tr("Saved {}.".format(name))',
        'tr("On" if on else "Off")',
        "mark(title)",
        'TITLES = {"a": mark("Open"), "b": "Close"}; tr(TITLES[key])',
        'tr("Saved {name}.", path=path)',
    ],
)
def test_computed_text_is_noticed(source):
    assert [*faults([*ast.walk(ast.parse(source))])] == [1]


def test_updating_keeps_translations_adds_new_messages_and_drops_old_ones(tmp_path):
    path = tmp_path / "fr.po"
    path.write_text('msgid "Close"\nmsgstr "Arrêter"\n\nmsgid "Gone"\nmsgstr "Parti"\n', encoding="utf-8")
    assert SCRIPT["update"](path, ["Close", "Open"]) == ["Open"]
    header, *entries = path.read_text(encoding="utf-8").strip().split("\n\n")
    assert entries == ['msgid "Close"\nmsgstr "Arrêter"', 'msgid "Open"\nmsgstr ""']
    assert "Language: fr" in header
    assert not re.search("Date|@", header)


def test_an_empty_file_starts_a_language(tmp_path):
    (tmp_path / "fr.po").touch()
    assert SCRIPT["update"](tmp_path / "fr.po", ["Open"]) == ["Open"]


def test_values_stay_text(spanish):
    assert tr("Saved {name}.", name="{name} Cancel") == "Se guardó {name} Cancel."


def test_a_language_without_a_catalog_is_english(spanish):
    use_language("tlh")
    assert (current_language(), tr("Cancel")) == ("en", "Cancel")


def test_an_assistant_is_refused_in_spanish(spanish_library, tmp_path):
    with running_app(spanish_library), Assistant(spanish_library) as assistant:
        error = assistant.refusal("create_project", videoPath=str(tmp_path / "talk.mp4"), requestKey="first")
    assert error["code"] == "pathAccessRequired"
    assert error["message"].startswith("Dubroom no tiene acceso a esa ruta.")


def test_the_proxy_says_in_spanish_that_access_is_off(spanish_library):
    with RawHost(spanish_library) as host:
        error = host.initialize()["error"]
    assert error["data"] == {"code": "mcpDisabled"}
    assert error["message"].startswith("El acceso de los asistentes está desactivado.")


def test_the_command_line_refuses_in_spanish(spanish_library):
    command = [*APP, "models", "remove", "espeak:es"]
    done = subprocess.run(command, cwd=ROOT, env=environment(spanish_library), capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert done.stderr.startswith("dubroom: espeak:es viene integrado, así que no se puede quitar.")
