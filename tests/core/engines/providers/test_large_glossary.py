"""A provider is sent, and paid for, only the entries that its lines use."""

import json
import re

import pytest

from core.model.glossary import GlossaryEntry
from tests.support.providers import translation_request, until_failure

GLOSSARY = tuple(GlossaryEntry(f"phrase {number}", f"Wort{number}x") for number in range(5000))


@pytest.mark.parametrize("name", ["openai:any", "gemini:any", "anthropic:any", "server:any", "deepl"])
def test_a_request_holds_only_the_entries_that_occur(work, connect, name):
    server = connect(name)
    request = translation_request(name, "Say Phrase 7 now.", "Then phrase 4999.", glossary=GLOSSARY)
    results, error = until_failure(work.translate(request))
    assert ({one.id for one in results}, error) == ({1, 2}, None)
    sent = json.dumps([one.body for one in server.requests])
    assert set(re.findall(r"Wort(\d+)x", sent)) == {"7", "4999"}
