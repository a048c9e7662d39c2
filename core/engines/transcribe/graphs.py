"""Whisper as two ONNX graphs with 8-bit weights, for the CPU.

They do what CTranslate2 can't. The encoder takes any choice of Whisper's positions, each of which may count as several.
The decoder hands over its attention as it goes, so that word times need no second pass, and it reads the
cross-attention's keys and values, which are as large as its weights, in 8 bits as well.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from core.engines.onnx_writer import CONTRIB, Graph, quantise_rows, write_probe
from core.engines.transcribe.onnx_network import DECODER, ENCODER, HEAD_SIZE
from core.media.samples import Samples

_BLOCK = 128


class _Whisper:
    def __init__(self, graph: Graph, read: Callable[[str], Samples], width: int) -> None:
        self.graph, self.op, self.read = graph, graph.op, read
        self.width, self.heads = width, width // HEAD_SIZE

    def norm(self, x: str, name: str) -> Any:
        return self.op("LayerNormalization", x, self.read(f"{name}.weight"), self.read(f"{name}.bias"))

    def bias(self, name: str) -> Samples:
        return np.zeros(self.width, np.float32) if name.endswith("k_proj") else self.read(f"{name}.bias")


class _Encoder(_Whisper):
    def product(self, x: tuple[str, str], name: str) -> Any:
        """A linear layer without its bias."""
        return self.graph.product(x, self.read(f"{name}.weight"))

    def linear(self, x: tuple[str, str], name: str) -> Any:
        return self.op("Add", self.product(x, name), self.bias(name))

    def attend(self, x: tuple[str, str], at: str, key_bias: str) -> Any:
        """Self-attention in which each key's score is raised by the logarithm of its count.

        An attention bias would rule out ONNX Runtime's flash attention. So each head has one more dimension, which
        holds the logarithm in the keys and a constant in the queries.
        """

        def widened(name: str, extra: float = 0) -> Samples:
            by_head = self.read(name).reshape(self.heads, HEAD_SIZE, -1)
            wide = np.pad(by_head, ((0, 0), (0, 1), (0, 0)), constant_values=extra)
            return wide.reshape(self.heads * (HEAD_SIZE + 1), -1).squeeze()

        query, key = (self.graph.product(x, widened(f"{at}.{part}_proj.weight")) for part in "qk")
        query, key = self.op("Add", query, widened(f"{at}.q_proj.bias", HEAD_SIZE**0.5)), self.op("Add", key, key_bias)
        options = {"num_heads": self.heads, "scale": HEAD_SIZE**-0.5}
        return self.op("MultiHeadAttention", query, key, self.linear(x, f"{at}.v_proj"), domain=CONTRIB, **options)

    def write(self, layers: int, decoder_layers: int) -> None:
        op, quantised = self.op, self.graph.quantised
        x = self.graph.input("features", [1, self.read("encoder.conv1.weight").shape[1], None])
        for stride in (1, 2):
            weights = (self.read(f"encoder.conv{stride}.{part}") for part in ("weight", "bias"))
            x = op("Gelu", op("Conv", x, *weights, pads=[1, 1], strides=[stride]))
        places = self.graph.input("places", [None], TensorProto.INT64)
        x = op("Transpose", x, perm=[0, 2, 1])
        x = op("Add", x, op("Gather", self.read("encoder.embed_positions.weight"), places))
        extra_dimensions = np.tile(np.arange(HEAD_SIZE + 1) == HEAD_SIZE, self.heads).astype(np.float32)
        key_bias = op("Mul", self.graph.input("log_counts", [None, 1]), extra_dimensions)
        for at in (f"encoder.layers.{number}" for number in range(layers)):
            heard = self.attend(quantised(self.norm(x, f"{at}.self_attn_layer_norm")), f"{at}.self_attn", key_bias)
            x = op("Add", x, self.linear(quantised(heard), f"{at}.self_attn.out_proj"))
            inner = op("Gelu", self.linear(quantised(self.norm(x, f"{at}.final_layer_norm")), f"{at}.fc1"))
            x = op("Add", x, self.linear(quantised(inner), f"{at}.fc2"))
        y = quantised(self.norm(x, "encoder.layer_norm"))
        for number in range(decoder_layers):
            for part in "kv":
                table = self.product(y, f"decoder.layers.{number}.encoder_attn.{part}_proj")
                peaks = self.graph.peak(op("Transpose", table, perm=[0, 2, 1]))
                scale = op("Div", op("Reshape", peaks, [1, 1, -1]), 127.0)
                table = op("QuantizeLinear", op("Div", table, scale), 1.0, np.int8(0))
                if part == "k":
                    table = op("Reshape", op("Transpose", table, perm=[0, 2, 1]), [1, self.heads, 1, HEAD_SIZE, -1])
                else:
                    table = op("Transpose", op("Reshape", table, [1, -1, self.heads, HEAD_SIZE]), perm=[0, 2, 1, 3])
                    table = op("Unsqueeze", table, [2])
                self.graph.output(f"sound_{part}{number}", table, TensorProto.INT8)
                self.graph.output(f"scale_{part}{number}", scale)


class _Decoder(_Whisper):
    def blocks(self, weight: Samples) -> tuple[str, str]:
        values, scales = quantise_rows(weight.reshape(-1, _BLOCK))
        unsigned = (values.view(np.uint8) ^ 128).reshape(len(weight), -1, _BLOCK)
        return self.graph.constant(unsigned), self.graph.constant(1 / scales.reshape(len(weight), -1))

    def product(self, x: str, blocks: tuple[str, str], shape: tuple[int, ...], *bias: Any) -> Any:
        options = {"N": shape[0], "K": shape[1], "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", x, *blocks, *bias, domain=CONTRIB, **options)

    def linear(self, x: str, *names: str) -> Any:
        weight = np.concatenate([self.read(f"{name}.weight") for name in names])
        bias = np.concatenate([self.bias(name) for name in names])
        return self.product(x, self.blocks(weight), weight.shape, "", "", bias)

    def times_table(self, first: str, second: str, table: str, weight: float) -> Any:
        """(first + weight * second) @ table, for two parts between 0 and 127.

        The fast kernel takes single unsigned rows, and without VNNI it saturates if they use all 8 bits.
        """
        op = self.op
        rows = op("Unsqueeze", op("QuantizeLinear", op("Concat", first, second, axis=2), 1.0), [3])
        both = op("Cast", op("Squeeze", op("MatMulInteger", rows, table), [3]), to=TensorProto.FLOAT)
        first, second = op("Split", both, outputs=2, axis=2, num_outputs=2)
        return op("Add", first, op("Mul", second, weight))

    def cross_attend(self, x: str, number: int, mask: str) -> tuple[str, str]:
        """One layer's cross-attention and its weights, which have the shape (sounds, heads, tokens, positions)."""
        op, at = self.op, f"decoder.layers.{number}.encoder_attn"
        keys = self.graph.input(f"sound_k{number}", [None, self.heads, 1, HEAD_SIZE, None], TensorProto.INT8)
        values = self.graph.input(f"sound_v{number}", [None, self.heads, 1, None, HEAD_SIZE], TensorProto.INT8)
        key_scale, value_scale = (self.graph.input(f"scale_{part}{number}", [None, 1, self.width]) for part in "kv")
        # Several beams can share one window's keys and values.
        by_sound = op("Concat", op("Shape", key_scale, end=1), [-1, self.width], axis=0)
        query = op("Reshape", self.linear(x, f"{at}.q_proj"), by_sound)
        query = op("Mul", op("Mul", query, key_scale), HEAD_SIZE**-0.5)
        query = op("Transpose", op("Reshape", query, [0, 0, self.heads, HEAD_SIZE]), perm=[0, 2, 1, 3])
        unit = op("Div", op("Max", op("ReduceMax", op("Abs", query), [-1]), 1e-12), 127.0)
        query = op("Div", query, unit)
        scores = op("Mul", self.times_table(query, op("Neg", query), keys, -1.0), unit)
        attention = op("Softmax", op("Add", scores, mask))
        # The weights are split into two 7-bit digits. With one, the many small ones would all round to zero.
        unit = op("Div", op("ReduceMax", attention, [-1]), 127.0)
        exact = op("Div", attention, unit)
        whole = op("Floor", exact)
        heard = op("Mul", self.times_table(whole, op("Mul", op("Sub", exact, whole), 127.0), values, 1 / 127), unit)
        heard = op("Mul", op("Reshape", op("Transpose", heard, perm=[0, 2, 1, 3]), [0, 0, -1]), value_scale)
        heard = op("Reshape", op("Add", heard, self.bias(f"{at}.v_proj")), op("Shape", x))
        return self.linear(heard, f"{at}.out_proj"), attention

    def write(self, layers: int, alignment_heads: list[list[int]]) -> None:
        op, graph = self.op, self.graph
        tokens = graph.input("tokens", [None, None], TensorProto.INT64)
        places = graph.input("places", [None], TensorProto.INT64)
        asked = graph.input("asked", [None], TensorProto.INT64)
        mask = graph.input("mask", [None, 1, None, None])
        embeddings = self.read("decoder.embed_tokens.weight")
        values, scales = self.blocks(embeddings)
        x = op("Sub", op("Cast", op("Gather", values, tokens), to=TensorProto.FLOAT), 128.0)
        x = op("Reshape", op("Mul", x, op("Unsqueeze", op("Gather", scales, tokens), [-1])), [0, 0, -1])
        x = op("Add", x, op("Gather", self.read("decoder.embed_positions.weight"), places))
        aligning = []
        for number in range(layers):
            at = f"decoder.layers.{number}"
            y = self.linear(self.norm(x, f"{at}.self_attn_layer_norm"), *(f"{at}.self_attn.{p}_proj" for p in "qkv"))
            past = [graph.input(f"past_{part}{number}", [None, self.heads, None, HEAD_SIZE]) for part in "kv"]
            inputs = [*op("Split", y, outputs=3, axis=2, num_outputs=3), "", "", "", *past]
            y, *present = op(
                "MultiHeadAttention", *inputs, domain=CONTRIB, outputs=3, num_heads=self.heads, unidirectional=1
            )
            for part, value in zip("kv", present, strict=True):
                graph.output(f"present_{part}{number}", value)
            x = op("Add", x, self.linear(y, f"{at}.self_attn.out_proj"))
            y, attention = self.cross_attend(self.norm(x, f"{at}.encoder_attn_layer_norm"), number, mask)
            x = op("Add", x, y)
            if heads := [head for layer, head in alignment_heads if layer == number]:
                aligning.append(op("Gather", attention, heads, axis=1))
            inner = op("Gelu", self.linear(self.norm(x, f"{at}.final_layer_norm"), f"{at}.fc1"))
            x = op("Add", x, self.linear(inner, f"{at}.fc2"))
        x = self.norm(op("Gather", x, asked, axis=1), "decoder.layer_norm")
        graph.output("logits", self.product(x, (values, scales), embeddings.shape))
        graph.output("attention", op("Concat", *aligning, axis=1))


def write_graphs(
    read: Callable[[str], Samples],
    encoder_layers: int,
    decoder_layers: int,
    alignment_heads: list[list[int]],
    destination: Path,
) -> None:
    """`read` gives a tensor by its name in the publisher's weights."""
    width = len(read("encoder.layer_norm.weight"))
    with (destination / ENCODER).with_suffix(".weights").open("wb") as weights:
        _Encoder(graph := Graph(weights), read, width).write(encoder_layers, decoder_layers)
        graph.save(destination / ENCODER)
    with (destination / DECODER).with_suffix(".weights").open("wb") as weights:
        _Decoder(graph := Graph(weights), read, width).write(decoder_layers, alignment_heads)
        graph.save(destination / DECODER)
    write_probe(destination)
