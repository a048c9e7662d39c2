"""Argos packages in the published layout, around a real but tiny Transformer that translates token for token."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import sentencepiece
from ctranslate2.specs import TransformerSpec

from core.engines.translate.trial import trial_sentences

_POSITIONS = 96


def argos_package(source, target, dictionary, *, merges=None, target_prefix=None, works=True):
    """The archive's bytes. `dictionary` maps words, or the tokens that the byte-pair `merges` make."""
    metadata = {"package_version": "1.9", "argos_version": "1.9.0", "from_code": source, "to_code": target}
    if works:
        # The network copies every word that it doesn't know, and a model that only copies fails its trial.
        words = (word for word in " ".join(trial_sentences(source)).split() if not word.isdigit())
        tried = (
            {f"{letter}@@": f"{letter}h@@" for letter in "aeilnrst"}
            if merges
            else {word: word[::-1] + "o" for word in words}
        )
        dictionary = tried | dictionary
    files = {"stanza/resources.json": "{}", "README.md": "A test package."}
    if merges:
        files["bpe.model"] = "\n".join(["#version: 0.2", *merges, ""])
    else:
        files["sentencepiece.model"] = _word_pieces(dictionary)
        dictionary = {f"▁{word}": f"▁{translation}" for word, translation in dictionary.items()}
    if target_prefix:
        metadata["target_prefix"] = target_prefix
        # Unless it is told the prefix, the network opens with a word that gives it away.
        dictionary = dictionary | {"unused": target_prefix, "opening": "▁WRONG"}
    files["metadata.json"] = json.dumps(metadata)
    with tempfile.TemporaryDirectory() as folder:
        _network(dictionary, opening=bool(target_prefix)).save(folder)
        files |= {f"model/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}
    return zipped({f"translate-{source}_{target}-1_9/{name}": data for name, data in files.items()})


def zipped(files):
    with io.BytesIO() as data:
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()


def _word_pieces(words):
    with io.BytesIO() as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(words),
            model_writer=model,
            model_type="word",
            vocab_size=len(words) + 3,
            hard_vocab_limit=False,
            character_coverage=1.0,
            num_threads=1,
            minloglevel=2,
        )
        return model.getvalue()


def _network(dictionary, opening):
    """Each step attends to the source token at its own position, and gives the target token of the same number."""
    special = ["<unk>", "<s>", "</s>"]
    count = len(special) + len(dictionary)
    width = count + _POSITIONS
    unit, nothing = np.eye(width, dtype=np.float32), np.zeros((width, width), np.float32)
    places, tokens = unit * (np.arange(width) >= count), unit * (np.arange(width) < count)
    spec = TransformerSpec.from_config(1, 1)
    encoder, decoder = spec.encoder.layer[0], spec.decoder.layer[0]
    norms = [spec.encoder.layer_norm, spec.decoder.layer_norm, decoder.attention.layer_norm]
    for stack, layer in ((spec.encoder, encoder), (spec.decoder, decoder)):
        stack.scale_embeddings = False
        stack.position_encodings.encodings = unit[count:]
        layer.self_attention.linear[0].weight = np.vstack([nothing] * 3)
        layer.self_attention.linear[1].weight = layer.ffn.linear_0.weight = layer.ffn.linear_1.weight = nothing
        norms += [layer.self_attention.layer_norm, layer.ffn.layer_norm]
    for norm in norms:
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)
    spec.encoder.embeddings[0].weight, spec.decoder.embeddings.weight = unit[:count], nothing[:count]
    for linear, weight in zip(decoder.attention.linear, (9 * places, np.vstack([places, tokens]), unit), strict=True):
        linear.weight = weight
    spec.decoder.projection.weight = 5 * unit[:count]
    spec.register_source_vocabulary([*special, *dictionary])
    spec.register_target_vocabulary([*special, *dictionary.values()])
    spec.config.add_source_eos, spec.config.add_source_bos = True, opening
    if opening:
        spec.encoder.embeddings[0].weight = unit[[0, count - 1, *range(2, count)]]
    spec.validate()
    spec.optimize()
    return spec
