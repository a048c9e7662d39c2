import re
from pathlib import Path

import core
import resources
from core.errors import Code


def test_help_explains_every_error_and_warning():
    page = (resources.FOLDER / "help" / "errors.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^## ([a-z]\w+)$", page, re.MULTILINE)) == set(Code)
    source = "".join(path.read_text(encoding="utf-8") for path in Path(core.__file__).parent.rglob("*.py"))
    warnings = set(re.findall(r'Notice\(\s*"(\w+)"', source)) - set(Code)
    assert [code for code in warnings if f"`{code}`" not in page] == []
