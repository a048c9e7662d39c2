"""Lines translated by a provider.

An answer is kept under one of two keys. One that arrives after its job has stopped is late, and the next job takes it.
One that a job has taken is used, and is given again unless the request asks for a new translation.
"""

from collections.abc import Generator, Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import chain

from core.engines.providers import anthropic, openai
from core.engines.providers.answers import Answers, answer_key
from core.engines.providers.concurrency import concurrently
from core.engines.providers.connection import Connection
from core.engines.providers.deepl import DeeplTranslator
from core.engines.providers.llm import LlmTranslator
from core.engines.providers.registry import ProviderModel
from core.engines.translate.interface import TranslateRequest, Translation
from core.engines.translate.passages import in_whole_sentences
from core.fingerprint import fingerprint


def translate(
    connection: Connection, engine: ProviderModel, request: TranslateRequest, answers: Answers
) -> Iterator[list[Translation]]:
    """A language model reads the lines around the one that it translates. DeepL is given whole sentences instead."""
    by_line = partial(_translate_lines, connection, engine, answers)
    return in_whole_sentences(request, by_line) if engine.provider.dialect == "deepl" else by_line(request)


def _translate_lines(
    connection: Connection, engine: ProviderModel, answers: Answers, request: TranslateRequest
) -> Generator[list[Translation], None, None]:
    translator: DeeplTranslator | LlmTranslator
    if engine.provider.dialect == "deepl":
        translator = DeeplTranslator(connection, request)
    else:
        adapter = anthropic if engine.provider.dialect == "anthropic" else openai
        translator = LlmTranslator(engine.provider, request, partial(adapter.complete, connection, engine.model))

    wanted = {line.id: line for line in request.lines if line.wanted}
    used_keys, late_keys = _keys(request)

    def keep(keys: dict[int, str], batch: list[Translation]) -> None:
        answers.keep({keys[one.id]: one.text.encode() for one in batch if one.text})

    def found(keys: dict[int, str]) -> dict[int, str]:
        kept = answers.find(keys.values())
        return {line_id: kept[key].decode() for line_id, key in keys.items() if key in kept}

    # A line with no letters, such as "...", is its own translation.
    known = {line.id: line.text for line in wanted.values() if not any(map(str.isalpha, line.text))}
    known |= ({} if request.again else found(used_keys)) | found(late_keys)
    batches = translator.batches([line for line in wanted.values() if line.id not in known])
    asked = concurrently(connection, batches, translator.translate, partial(keep, late_keys))
    try:
        for batch in chain([[Translation(*one) for one in known.items()]] if known else [], asked):
            keep(used_keys, batch)
            yield batch
            answers.forget([late_keys[one.id] for one in batch])
    finally:
        asked.close()


def _keys(request: TranslateRequest) -> tuple[dict[int, str], dict[int, str]]:
    """The keys of each wanted line's used answer and of its late one. Libraries hold them, so they must not change."""
    # The key takes the request's first seven fields, from the translator to the terms. It leaves out `again`, which
    # only says whether an earlier answer may be used.
    shared, lines = fingerprint(astuple(replace(request, lines=()))[:7]), request.lines
    used, late = {}, {}
    for at, line in enumerate(lines):
        if line.wanted:
            nearby = [one.text for one in lines[max(0, at - 1) : at + 2]]
            used[line.id] = "paid:" + fingerprint(shared, line.text, line.speaker, line.budget_chars, nearby)
            late[line.id] = answer_key((shared, line.id, line.text))
    return used, late
