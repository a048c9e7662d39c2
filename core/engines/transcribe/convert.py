"""A publisher's Whisper weights in 8 bits, as ONNX graphs for the CPU and in CTranslate2's format, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open
from tokenizers import Tokenizer

from core.engines.onnx_writer import quantise_rows
from core.engines.transcribe.graphs import write_graphs


class _Weights:
    """Reads one tensor at a time and quantises it at once, so memory peaks near the size of the result."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        for path in sorted(folder.glob("*.safetensors")):
            with safe_open(path, "numpy") as file:
                self._files |= dict.fromkeys(file.keys(), path)

    def read(self, name: str) -> np.ndarray:
        with safe_open(self._files[f"model.{name}"], "numpy") as file:
            return np.asarray(file.get_tensor(f"model.{name}"), np.float32)

    def matrix(self, spec: Any, *names: str) -> None:
        spec.weight, spec.weight_scale = quantise_rows(np.concatenate([self.read(f"{name}.weight") for name in names]))

    def linear(self, spec: Any, *names: str) -> None:
        self.matrix(spec, *names)
        # Whisper's key projections have no bias.
        zeros = np.zeros(len(spec.weight) // len(names), np.float32)
        spec.bias = np.concatenate([zeros if name.endswith("k_proj") else self.read(f"{name}.bias") for name in names])

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self.read(f"{name}.embed_positions.weight")
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(spec.layer):
            at = f"{name}.layers.{number}"
            self.norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
            self.linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
            self.linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
            self.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{at}.fc1")
            self.linear(layer.ffn.linear_1, f"{at}.fc2")
            if name == "decoder":
                self.norm(layer.attention.layer_norm, f"{at}.encoder_attn_layer_norm")
                for linear, parts in zip(layer.attention.linear, (["q"], ["k", "v"], ["out"]), strict=True):
                    self.linear(linear, *(f"{at}.encoder_attn.{part}_proj" for part in parts))


def convert_whisper(downloaded: Path, destination: Path) -> None:
    """`downloaded` holds config.json, generation_config.json, tokenizer.json and the safetensors, maybe sharded."""
    config = json.loads((downloaded / "config.json").read_bytes())
    generation = json.loads((downloaded / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights = _Weights(downloaded)
    destination.mkdir(parents=True, exist_ok=True)
    write_graphs(
        weights.read, config["encoder_layers"], config["decoder_layers"], generation["alignment_heads"], destination
    )
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    weights.matrix(spec.decoder.embeddings, "decoder.embed_tokens")
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
    spec.decoder.projection.weight_scale = spec.decoder.embeddings.weight_scale

    ids = Tokenizer.from_file(str(downloaded / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    # Older tokenizers leave out the timestamps.
    spec.register_vocabulary(tokens + [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.register_file(str(downloaded / "tokenizer.json"))
    spec.validate()
    spec.optimize()
    spec.save(str(destination))
