"""Lines translated by a provider."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from core.engines.providers import anthropic, openai
from core.engines.providers.connection import Connection
from core.engines.providers.deepl import DeeplTranslator
from core.engines.providers.flight import concurrently
from core.engines.providers.llm import LlmTranslator
from core.engines.providers.registry import Engine
from core.engines.providers.unclaimed import Unclaimed
from core.engines.translate.interface import TranslateRequest, Translation


def translate(
    connection: Connection, engine: Engine, request: TranslateRequest, unclaimed: Unclaimed
) -> Iterator[list[Translation]]:
    translator: DeeplTranslator | LlmTranslator
    if engine.provider.dialect == "deepl":
        translator = DeeplTranslator(connection, request)
    else:
        adapter = anthropic if engine.provider.dialect == "anthropic" else openai
        translator = LlmTranslator(engine.provider, request, partial(adapter.complete, connection, engine.model))

    terms = repr(replace(request, lines=()))
    wanted = {line.id: line for line in request.lines if line.wanted}

    def question(line_id: int) -> object:
        return terms, line_id, wanted[line_id].text

    def keep(late: list[Translation]) -> None:
        for translation in late:
            unclaimed.keep(question(translation.id), translation.text.encode())

    known = {line.id: line.text for line in wanted.values() if not any(map(str.isalpha, line.text))}  # such as "..."
    known |= {line_id: text.decode() for line_id in wanted if (text := unclaimed.find(question(line_id)))}
    if known:
        yield [Translation(line_id, text) for line_id, text in known.items()]
    for line_id in known:
        unclaimed.forget(question(line_id))
    batches = translator.batches([line for line in wanted.values() if line.id not in known])
    yield from concurrently(connection, batches, translator.translate, keep)
