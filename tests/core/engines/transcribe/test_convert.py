"""A small Whisper with random weights, laid out as the large ones are: float16, in shards, with 128 mel bands."""

import json
import shutil

import numpy as np
from ctranslate2.models import Whisper
from safetensors.numpy import save_file

from core.engines.transcribe import ctranslate_network, onnx_network
from core.engines.transcribe.convert import convert_whisper
from core.engines.transcribe.ctranslate_network import CTranslateNetwork
from core.engines.transcribe.network import WhisperQuestion
from core.engines.transcribe.onnx_network import OnnxNetwork
from core.engines.transcribe.vocabulary import Vocabulary

WIDTH, TOKENS = 128, 51865


def random_weights():
    shapes = {"encoder.conv1": (WIDTH, 128, 3), "encoder.conv2": (WIDTH, WIDTH, 3)}
    shapes |= {"decoder.embed_tokens": (TOKENS, WIDTH)}
    for stack, places, layers in (("encoder", 1500, 2), ("decoder", 448, 1)):
        shapes |= {f"{stack}.embed_positions": (places, WIDTH), f"{stack}.layer_norm": (WIDTH,)}
        for at in (f"{stack}.layers.{number}" for number in range(layers)):
            shapes |= {f"{at}.fc1": (256, WIDTH), f"{at}.fc2": (WIDTH, 256), f"{at}.final_layer_norm": (WIDTH,)}
            for attention in ("self_attn", "encoder_attn"):
                shapes |= {f"{at}.{attention}.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
                shapes |= {f"{at}.{attention}_layer_norm": (WIDTH,)}
    random, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        weights[f"model.{name}.weight"] = random.normal(1 if len(shape) == 1 else 0, 0.1, shape).astype(np.float16)
        weights[f"model.{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float16)
    return weights


def whisper_in_float32(*arguments, **options):
    """The same 8-bit weights with exact products. CTranslate2's own 8-bit products vary with the CPU."""
    return Whisper(*arguments, **options | {"compute_type": "float32"})


def test_both_formats_compute_the_same_from_sharded_float16(models, tmp_path, monkeypatch):
    monkeypatch.setattr(ctranslate_network, "Whisper", whisper_in_float32)
    shutil.copy(models.path("whisper-tiny") / "tokenizer.json", tmp_path)
    vocabulary = Vocabulary(tmp_path)
    weights = list(random_weights().items())
    for shard in (0, 1):
        save_file(dict(weights[shard::2]), tmp_path / f"model-{shard}.safetensors")
    config = {"encoder_layers": 2, "decoder_layers": 1, "vocab_size": TOKENS}
    config |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    generation = {"suppress_tokens": [1], "begin_suppress_tokens": [220], "alignment_heads": [[0, 1]]}
    generation["lang_to_id"] = {tag: vocabulary.start + 1 + at for at, tag in enumerate(vocabulary.languages)}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "generation_config.json").write_text(json.dumps(generation))

    convert_whisper(tmp_path, folder := tmp_path / "converted")

    sound = np.random.default_rng(1).normal(0, 0.1, 30 * 16_000).astype(np.float32)  # It needs no padding.
    networks = OnnxNetwork(folder, vocabulary, 1, 1), CTranslateNetwork(folder, vocabulary, "cpu", 1, 1)
    ours, theirs = (np.log(one.languages(one.encode(sound), [(0, 150), (150, 1500)])) for one in networks)
    assert ours.std() > 0.5
    assert abs(ours - theirs).max() < 0.15


def test_thinned_padding_gives_nearly_what_all_of_it_does(engine, say, monkeypatch):
    sound = say("The train to the coast leaves at half past nine.")

    def chances():
        encoded = engine.network.encode(sound)
        question = WhisperQuestion(encoded, engine.vocabulary.prompt("en"), len(sound) // 320)
        tokens = engine.vocabulary.encode(" The train to the coast leaves at half past nine.")
        return np.array([likely[token] for token, likely in engine.network.follow(question, tokens).led])

    thinned = chances()
    monkeypatch.setattr(onnx_network, "_PADDING_STRIDE", 1)
    assert thinned.mean() > 0.5
    assert abs(thinned - chances()).mean() < 0.05
