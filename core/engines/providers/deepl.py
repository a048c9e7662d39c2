"""DeepL's translation API. Vocabulary is put into the text, inside a tag that DeepL is told to leave alone."""

import html
import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from core.engines.providers.batches import Surroundings, batched
from core.engines.providers.connection import Connection
from core.engines.providers.registry import Offer, offer
from core.engines.translate.echoes import echoes
from core.engines.translate.interface import SourceLine, TranslateRequest, Translation
from core.languages import base_language
from core.model.glossary import phrase_pattern
from core.scripts import is_traditional_chinese

_RENAMED = {"no": "NB", "fil": "TL"}
_TARGETS = {"en": "EN-US", "pt": "PT-PT", "zh": "ZH-HANS"}
_VARIANTS = (
    ("en-(GB|AU|IE|IN|NZ|ZA)", "EN-GB"),
    ("pt-BR", "PT-BR"),
    ("es-(?!ES).+", "ES-419"),
)
_CONTEXT_CHARACTERS = 10_000
"""With a batch's text, this stays under DeepL's 128 KiB a request in any script."""


class _Text(BaseModel):
    text: str


class _Translations(BaseModel):
    translations: list[_Text]


class _Usage(BaseModel):
    character_count: int


class DeeplTranslator:
    def __init__(self, connection: Connection, request: TranslateRequest) -> None:
        self._connection = connection
        self._request = request
        self._surroundings = Surroundings(request.lines)
        self._glossary = {entry.source.lower(): entry.target for entry in request.glossary}
        self._vocabulary = phrase_pattern((*(entry.source for entry in request.glossary), *request.terms))

    def batches(self, lines: Sequence[SourceLine]) -> Iterator[list[SourceLine]]:
        return batched(lines, 25, 5000)

    def translate(self, batch: list[SourceLine]) -> Iterator[list[Translation]]:
        request = self._request
        # Each text is translated alone, but with the context, which is not billed.
        context = "\n".join([*(line.text for line in self._surroundings.around(batch)), request.notes])
        body = {
            "text": [self._marked(line.text) for line in batch],
            "target_lang": _target_code(request.target_language),
            "context": context.strip()[:_CONTEXT_CHARACTERS],
            "tag_handling": "xml",
            "ignore_tags": ["x"],
        }
        if request.source_language:
            body["source_lang"] = _source_code(request.source_language)
        replies = self._connection.parse(_Translations, self._connection.post("translate", json=body)).translations
        if len(replies) == len(batch):
            texts = [" ".join(html.unescape(re.sub("</?x ?/?>", "", reply.text)).split()) for reply in replies]
        else:  # The replies have no ids, so none of them can be matched to its line.
            texts = [""] * len(batch)
        texts = ["" if echoes(text, line.text) else text for line, text in zip(batch, texts, strict=True)]
        if done := [Translation(line.id, text) for line, text in zip(batch, texts, strict=True) if text]:
            yield done
        missing = [line for line, text in zip(batch, texts, strict=True) if not text]
        if missing and len(batch) == 1:
            yield [Translation(batch[0].id, "")]
        else:
            for line in missing:
                yield from self.translate([line])

    def _marked(self, text: str) -> str:
        text = " ".join(text.split())
        pieces, end = [], 0
        for match in self._vocabulary.finditer(text):
            term = self._glossary.get(match[0].lower(), match[0])
            pieces += [html.escape(text[end : match.start()], quote=False), f"<x>{html.escape(term, quote=False)}</x>"]
            end = match.end()
        return "".join([*pieces, html.escape(text[end:], quote=False)])


def offers(connection: Connection) -> list[Offer]:
    """There is nothing to choose from, but the request proves the key."""
    connection.parse(_Usage, connection.get("usage"))
    return [offer(connection.provider, "translator", "")]


def _source_code(tag: str) -> str:
    return _RENAMED.get(base_language(tag), base_language(tag).upper())


def _target_code(tag: str) -> str:
    if is_traditional_chinese(tag):
        return "ZH-HANT"
    variants = (code for pattern, code in _VARIANTS if re.fullmatch(pattern, tag))
    return next(variants, _TARGETS.get(base_language(tag), _source_code(tag)))
