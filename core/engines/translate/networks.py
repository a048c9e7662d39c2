"""The translation networks. Each takes single sentences and offers its best few translations of each."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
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
_PADDING_STEP = 32
"""A sentence is padded to the next multiple of this many tokens. A smaller step would make emptier batches."""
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
        results = _search(self._translator, inputs, beam, _ARGOS_LENGTH_PENALTY, self._prefix, replace_unknowns=True)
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
    translator: Any,
    inputs: list[list[str]],
    beam: int,
    length_penalty: float = 1,
    prefix: Sequence[str] = (),
    **options: Any,
) -> list[list[tuple[list[str], float]]]:
    """Each input's hypotheses, the best first, with their mean log-probabilities whatever the `length_penalty`."""
    awaited: dict[int, Any] = {}
    for length, numbers in _batches(inputs, translator.num_translators):
        batch = [inputs[number] for number in numbers]
        if len(batch[0]) < length:
            # CTranslate2 pads a batch to its longest input, so a filler sets the length. A short one is soon decoded.
            shortest = min(inputs, key=len)
            batch.append(shortest + ["</s>"] * (length - len(shortest)))
        answers = translator.translate_batch(
            batch,
            target_prefix=[prefix] * len(batch) if prefix else None,
            asynchronous=True,
            beam_size=beam,
            num_hypotheses=beam,
            return_scores=True,
            length_penalty=length_penalty,
            max_decoding_length=2 * length + 16,
            **options,
        )
        awaited.update(zip(numbers, answers, strict=False))
    return [
        [
            (tokens, score * max(len(tokens), 1) ** (length_penalty - 1))
            for tokens, score in zip(result.hypotheses, result.scores, strict=True)
        ]
        for result in (awaited[number].result() for number in range(len(inputs)))
    ]


def _batches(inputs: list[list[str]], workers: int) -> Iterator[tuple[int, list[int]]]:
    """Each batch's padded length and the numbers of its inputs, the longest first.

    On some CPUs the rounding depends on the padded length, and in an 8-bit network that is enough to change a wording.
    So a sentence is padded by its own length alone, and is translated alike whichever others come with it.
    """
    most = min(_BATCH_SENTENCES, max(math.ceil(len(inputs) / workers), _LEAST_BATCH))
    longest_first = sorted(range(len(inputs)), key=lambda number: -len(inputs[number]))
    for steps, group in groupby(longest_first, key=lambda number: math.ceil(len(inputs[number]) / _PADDING_STEP)):
        numbers = list(group)
        size = math.ceil(len(numbers) / math.ceil(len(numbers) / most))
        for first in range(0, len(numbers), size):
            yield steps * _PADDING_STEP, numbers[first : first + size]
