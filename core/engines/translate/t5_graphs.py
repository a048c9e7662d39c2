"""T5 as two ONNX graphs with 8-bit weights, whose matrix products run two to four times as fast as CTranslate2's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from core.engines.onnx_writer import CONTRIB, Graph, quantise_rows, write_probe
from core.engines.translate.t5_search import DECODER, ENCODER, HEAD_SIZE, POSITIONS, WORDS

Read = Callable[..., np.ndarray]
"""Gives the publisher's tensors of these names, joined."""


class _Stack:
    def __init__(self, graph: Graph, read: Read, config: dict[str, Any]) -> None:
        self.graph, self.op, self.read = graph, graph.op, read
        self.heads: int = config["num_heads"]
        self.gated = config.get("feed_forward_proj") == "gated-gelu"
        self.decoder_layers: int = config.get("num_decoder_layers", config["num_layers"])

    def embedded(self) -> Any:
        tokens = self.graph.input("tokens", [1, None], TensorProto.INT64)
        values, scales = quantise_rows(self.read("shared"))
        rows = self.op("Cast", self.op("Gather", values, tokens), to=TensorProto.FLOAT)
        return self.op("Div", rows, self.op("Gather", scales[:, None], tokens))

    def normed(self, x: str, name: str) -> tuple[str, str]:
        return self.graph.quantised(self.op("SimplifiedLayerNormalization", x, self.read(name), axis=-1, epsilon=1e-6))

    def products(self, x: tuple[str, str], *names: str) -> Any:
        joined = self.graph.product(x, self.read(*names))
        return self.op("Split", joined, outputs=len(names), axis=2, num_outputs=len(names)) if names[1:] else joined

    def attention(self, query: str, key: str, value: str, bias: str, *past: str) -> Any:
        options = {"domain": CONTRIB, "outputs": 1 + len(past), "num_heads": self.heads, "scale": 1.0}
        return self.op("MultiHeadAttention", query, key, value, "", "", bias, *past, **options)

    def added(self, x: str, y: str, name: str) -> Any:
        rows = self.op("Reshape", y, [1, -1, self.read(name).shape[1]])
        return self.op("Add", x, self.products(self.graph.quantised(rows), name))

    def feed_forward(self, x: str, at: str) -> Any:
        y, at = self.normed(x, f"{at}.layer_norm"), f"{at}.DenseReluDense"
        if self.gated:
            gate, y = self.products(y, f"{at}.wi_0", f"{at}.wi_1")
            return self.added(x, self.op("Mul", self.op("FastGelu", gate, domain=CONTRIB), y), f"{at}.wo")
        return self.added(x, self.op("Relu", self.products(y, f"{at}.wi")), f"{at}.wo")

    def write_encoder(self, layers: int) -> None:
        """One sentence in, and out come the keys and values that each layer of the decoder attends to."""
        x, bias = self.embedded(), self.graph.input("bias", [1, self.heads, None, None])
        for at in (f"encoder.block.{number}.layer" for number in range(layers)):
            y = self.normed(x, f"{at}.0.layer_norm")
            query, key, value = self.products(y, *(f"{at}.0.SelfAttention.{part}" for part in "qkv"))
            x = self.added(x, self.attention(query, key, value, bias), f"{at}.0.SelfAttention.o")
            x = self.feed_forward(x, f"{at}.1")
        y = self.normed(x, "encoder.final_layer_norm")
        for number, part in np.ndindex(self.decoder_layers, 2):
            table = self.products(y, f"decoder.block.{number}.layer.1.EncDecAttention.{'kv'[part]}")
            table = self.op("Transpose", self.op("Reshape", table, [-1, self.heads, HEAD_SIZE]), perm=[1, 0, 2])
            self.graph.output(f"source_{number}_{part}", table)

    def write_decoder(self, projection: np.ndarray) -> None:
        """One step for every beam of every sentence. A sentence's beams share one past, and `bias` hides the others'."""
        op, graph, x = self.op, self.graph, self.embedded()
        table: list[int | None] = [None, self.heads, None, HEAD_SIZE]
        bias, padding = graph.input("bias", [None, self.heads, None, None]), graph.input("padding", [None, 1, None, None])
        sentences, beams = op("Shape", bias, end=1), op("Shape", bias, start=2, end=3)
        by_sentence = op("Concat", sentences, beams, [self.heads * HEAD_SIZE], axis=0)
        for number in range(self.decoder_layers):
            at = f"decoder.block.{number}.layer"
            parts = self.products(self.normed(x, f"{at}.0.layer_norm"), *(f"{at}.0.SelfAttention.{p}" for p in "qkv"))
            query, key, value = (op("Reshape", part, by_sentence) for part in parts)
            past = (graph.input(f"past_{number}_{part}", table) for part in range(2))
            y, *present = self.attention(query, key, value, bias, *past)
            for part, tensor in enumerate(present):
                graph.output(f"present_{number}_{part}", tensor)
            x = self.added(x, y, f"{at}.0.SelfAttention.o")
            query = self.products(self.normed(x, f"{at}.1.layer_norm"), f"{at}.1.EncDecAttention.q")
            key, value = (graph.input(f"source_{number}_{part}", table) for part in range(2))
            y = self.attention(op("Reshape", query, by_sentence), key, value, padding)
            x = self.feed_forward(self.added(x, y, f"{at}.1.EncDecAttention.o"), f"{at}.2")
        logits = graph.product(self.normed(x, "decoder.final_layer_norm"), projection)
        count = graph.input("count", [1], TensorProto.INT64)
        scores, words = op("TopK", op("LogSoftmax", logits), count, outputs=2)
        graph.output("scores", scores)
        graph.output("words", words, TensorProto.INT64)


def write_graphs(read: Read, config: dict[str, Any], projection: np.ndarray, destination: Path) -> None:
    with (destination / ENCODER).with_suffix(".weights").open("wb") as weights:
        _Stack(graph := Graph(weights), read, config).write_encoder(config["num_layers"])
        graph.save(destination / ENCODER)
    with (destination / DECODER).with_suffix(".weights").open("wb") as weights:
        _Stack(graph := Graph(weights), read, config).write_decoder(projection[:WORDS])
        graph.save(destination / DECODER)
    tables = [read(f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias") for stack in ("encoder", "decoder")]
    with (destination / POSITIONS).open("wb") as file:
        np.save(file, np.stack(tables))
    write_probe(destination)
