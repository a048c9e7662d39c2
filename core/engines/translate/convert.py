"""A publisher's T5 weights to CTranslate2 int8, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor


def convert_t5(downloaded: Path, destination: Path) -> None:
    """`downloaded` holds config.json, spiece.model and model.safetensors."""
    config = json.loads((downloaded / "config.json").read_bytes())
    gated = config.get("feed_forward_proj") == "gated-gelu"
    spec = TransformerSpec.from_config(
        (config["num_layers"], config.get("num_decoder_layers", config["num_layers"])),
        config["num_heads"],
        activation=Activation.GELUTanh if gated else Activation.RELU,
        ffn_glu=gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    with safe_open(downloaded / "model.safetensors", "numpy") as weights:

        def read(*names: str) -> np.ndarray:
            return np.concatenate([weights.get_tensor(f"{name}.weight") for name in names], dtype=np.float32)

        def attend(attention: Any, at: str, module: str, *groups: str) -> None:
            attention.queries_scale = 1.0
            attention.layer_norm.gamma = read(f"{at}.layer_norm")
            for linear, parts in zip(attention.linear, groups, strict=True):
                linear.weight = read(*(f"{at}.{module}.{part}" for part in parts))

        for name, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            stack.scale_embeddings = False
            stack.layer_norm.gamma = read(f"{name}.final_layer_norm")
            positions = read(f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias")
            for number, layer in enumerate(stack.layer):
                at = f"{name}.block.{number}.layer"
                attend(layer.self_attention, f"{at}.0", "SelfAttention", "qkv", "o")
                layer.self_attention.relative_attention_bias = positions
                layer.self_attention.relative_attention_max_distance = np.int32(
                    config.get("relative_attention_max_distance", 128)
                )
                if name == "decoder":
                    attend(layer.attention, f"{at}.1", "EncDecAttention", "q", "kv", "o")
                at += ".2" if name == "decoder" else ".1"
                layer.ffn.layer_norm.gamma = read(f"{at}.layer_norm")
                layer.ffn.linear_0.weight = read(f"{at}.DenseReluDense.{'wi_0' if gated else 'wi'}")
                layer.ffn.linear_1.weight = read(f"{at}.DenseReluDense.wo")
                if gated:
                    layer.ffn.linear_0_noact.weight = read(f"{at}.DenseReluDense.wi_1")

        tied = config.get("tie_word_embeddings", True)
        spec.encoder.embeddings[0].weight = read("shared")
        spec.decoder.embeddings.weight = read("shared")
        spec.decoder.projection.weight = read("shared" if tied else "lm_head")
        if tied:
            spec.decoder.scale_outputs = config["d_model"] ** -0.5

    pieces = SentencePieceProcessor(model_proto=(downloaded / "spiece.model").read_bytes())
    tokens = [pieces.id_to_piece(number) for number in range(len(pieces))]
    tokens += [f"<extra_id_{number}>" for number in range(config["vocab_size"] - len(tokens))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.register_file(str(downloaded / "spiece.model"))
    spec.validate()
    spec.optimize("int8")
    spec.save(str(destination))
