"""The translation networks. Each takes single sentences and offers its best few translations of each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import ctranslate2

from core.engines.sizing import worker_count
from core.engines.translate.vocabulary import PieceVocabulary
from core.languages import base_language, english_name

_BATCH_SENTENCES = 8
"""A batch of twice as many is no faster, and its KV cache takes twice the memory."""
_ARGOS_LENGTH_PENALTY = 0.2  # Argos Translate itself decodes with this.
_LEAST_BATCH = 6
"""A smaller batch takes almost as long, since every step reads all the weights."""
# Now and then T5 answers in another of its languages than the one asked for. These words give that away.
_TELLTALES = {
    "de": {"der", "und", "ist", "nicht", "sie", "wir", "ich", "ein", "eine", "auf", "mit", "zu"},
    "fr": {"vous", "nous", "les", "et", "est", "pour", "sur", "dans", "une", "pas", "que", "je"},
    "ro": {"şi", "în", "să", "este", "pentru", "cu", "nu"},
}


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    score: float
    """The mean log-probability of its tokens."""


class TranslationNetwork(Protocol):
    beam: int
    """How wide a search is worth its time with this network."""
    widest_beam: int
    """How wide a search may be when the first one gave nothing that suits."""

    def vocabulary(self, language: str) -> PieceVocabulary | None:
        """Its vocabulary, if that was learnt from text in this language."""

    def translate(self, sentences: Sequence[str], source: str, target: str, beam: int) -> list[list[Candidate]]:
        """Up to `beam` candidates for each sentence, the best first."""


class T5:
    beam, widest_beam = 2, 4

    def __init__(self, folder: Path) -> None:
        self._vocabulary = PieceVocabulary(folder / "spiece.model")
        self._translator = _translator(folder)

    def vocabulary(self, language: str) -> PieceVocabulary | None:
        return self._vocabulary if base_language(language) in ("en", *_TELLTALES) else None

    def translate(self, sentences: Sequence[str], source: str, target: str, beam: int) -> list[list[Candidate]]:
        task, vocabulary = f"translate {english_name(source)} to {english_name(target)}: ", self._vocabulary
        readable = [vocabulary.readable(one) for one in sentences]
        inputs = [[*vocabulary.pieces.encode(task + one, out_type=str), "</s>"] for one in readable]
        results = _search(self._translator, inputs, beam, disable_unk=True)
        return [
            [
                Candidate(vocabulary.restored(translation, text), score)
                # Given no letter that it can read, T5 makes a sentence up.
                for tokens, score in (found if any(map(str.isalpha, given)) else ())
                if not _strayed(translation := vocabulary.pieces.decode(tokens), text, base_language(target))
            ]
            for text, given, found in zip(sentences, readable, results, strict=True)
        ]


class Argos:
    """A package's own metadata says which languages it joins."""

    beam = widest_beam = 4

    def __init__(self, folder: Path) -> None:
        metadata = json.loads((folder / "metadata.json").read_bytes())
        self._prefix = [metadata["target_prefix"]] if metadata.get("target_prefix") else []
        self._tokenizer = (
            _Pieces(folder / "sentencepiece.model")
            if (folder / "sentencepiece.model").exists()
            else _BytePairs(folder / "bpe.model", metadata["from_code"], metadata["to_code"])
        )
        self._translator = _translator(folder / "model")

    def vocabulary(self, language: str) -> PieceVocabulary | None:
        return self._tokenizer.vocabulary if isinstance(self._tokenizer, _Pieces) else None

    def translate(self, sentences: Sequence[str], source: str, target: str, beam: int) -> list[list[Candidate]]:
        inputs = [self._tokenizer.encode(text) or ["."] for text in sentences]
        prefixes = [self._prefix] * len(inputs) if self._prefix else None
        options = {"target_prefix": prefixes, "replace_unknowns": True}
        results = _search(self._translator, inputs, beam, _ARGOS_LENGTH_PENALTY, **options)
        return [
            [Candidate(self._decoded(tokens, text), score) for tokens, score in found]
            for text, found in zip(sentences, results, strict=True)
        ]

    def _decoded(self, tokens: list[str], text: str) -> str:
        """Some packages write an underscore for a space."""
        translation = self._tokenizer.decode(tokens[len(self._prefix) :])
        return translation if "_" in text else translation.replace("_", " ")


class _Pieces:
    def __init__(self, path: Path) -> None:
        self.vocabulary = PieceVocabulary(path)

    def encode(self, text: str) -> list[str]:
        return list(self.vocabulary.pieces.encode(text, out_type=str))

    def decode(self, tokens: list[str]) -> str:
        # A package may hold only the source side's pieces, and SentencePiece passes others through with their marks.
        return str(self.vocabulary.pieces.decode_pieces(tokens)).replace("▁", " ")


class _BytePairs:
    def __init__(self, path: Path, source: str, target: str) -> None:
        # Deferred: these take half a second to import, and few packages need them.
        from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer
        from subword_nmt.apply_bpe import BPE

        self._normaliser, self._splitter = MosesPunctNormalizer(source), MosesTokenizer(source)
        self._joiner = MosesDetokenizer(target)
        with path.open(encoding="utf-8") as codes:
            try:
                self._pairs = BPE(codes)
            except SystemExit as error:  # This is how it refuses a malformed file.
                raise ValueError(path.name) from error

    def encode(self, text: str) -> list[str]:
        return list(self._pairs.segment_tokens(self._splitter.tokenize(self._normaliser.normalize(text))))

    def decode(self, tokens: list[str]) -> str:
        return str(self._joiner.detokenize(" ".join([*tokens, ""]).replace("@@ ", "").split()))


def _strayed(translation: str, text: str, target: str) -> bool:
    new_words = set(translation.lower().split()) - set(text.lower().split())
    return any(len(new_words & words) > 1 for language, words in _TELLTALES.items() if language != target)


def _translator(folder: Path) -> Any:
    # The compute type stays the model's own: some Argos packages only repeat one syllable when forced to 8 bits.
    workers = worker_count(bytes_each=150 << 20)
    return ctranslate2.Translator(str(folder), inter_threads=workers, intra_threads=1)


def _search(
    translator: Any, inputs: list[list[str]], beam: int, length_penalty: float = 1, **options: Any
) -> list[list[tuple[list[str], float]]]:
    """Each input's hypotheses, the best first, with their mean log-probabilities whatever the `length_penalty`."""
    share = -(-len(inputs) // translator.num_translators)
    results = translator.translate_batch(
        inputs,
        beam_size=beam,
        num_hypotheses=beam,
        return_scores=True,
        length_penalty=length_penalty,
        max_batch_size=min(_BATCH_SENTENCES, max(share, _LEAST_BATCH)),
        max_decoding_length=2 * max(map(len, inputs)) + 16,
        **options,
    )
    return [
        [
            (tokens, score * max(len(tokens), 1) ** (length_penalty - 1))
            for tokens, score in zip(result.hypotheses, result.scores, strict=True)
        ]
        for result in results
    ]
