"""Anthropic's Messages API."""

from pydantic import BaseModel

from core.engines.providers.connection import Connection
from core.engines.providers.llm import Prompt
from core.engines.providers.registry import Offer, offer

_MAX_TOKENS = 16_000
"""The model's thinking counts towards this limit."""


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: list[_Block]


class _Model(BaseModel):
    id: str
    display_name: str = ""


class _Models(BaseModel):
    data: list[_Model]


def complete(connection: Connection, model: str, prompt: Prompt) -> str:
    request = {
        "model": model,
        "max_tokens": _MAX_TOKENS,
        "system": prompt.rules,
        "messages": [{"role": "user", "content": prompt.data}],
        "output_config": {"format": {"type": "json_schema", "schema": prompt.schema()}},
    }
    message = connection.parse(_Message, connection.post("messages", json=request))
    return "".join(block.text for block in message.content if block.type == "text")


def offers(connection: Connection) -> list[Offer]:
    models = connection.parse(_Models, connection.get("models", limit=1000)).data
    return [offer(connection.provider, "translator", model.id, model.display_name) for model in models]
