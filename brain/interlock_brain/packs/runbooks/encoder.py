"""What a sentence means, as a vector: the base model as it was before the tagger's adapter changed it.

A second copy of the weights would not fit in a brain's memory. So each matrix is read from the file when its
turn comes, and dropped again. That costs a few milliseconds, and only a ticket that is near a runbook pays.
"""

import json
import math
import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from interlock_brain.understanding.adapter import POSITIONS, WIDTH, Array
from interlock_brain.understanding.base_model import WEIGHTS
from interlock_brain.understanding.pieces import END, START, Pieces
from interlock_brain.understanding.words import Hint

_LAYERS, _HEADS = 6, 12
_LONGEST = 62  # pieces of a sentence that are read
_AT_ONCE = 6  # sentences; more would take more memory
_REMEMBERED = 500  # sentences, and words


class Encoder:
    def __init__(self, base: Path, pieces: Pieces, embeddings: np.ndarray) -> None:
        """`pieces` and `embeddings` are the tagger's own: its adapter leaves them as they are."""
        self._pieces, self._embeddings = pieces, embeddings
        self._file = os.open(base / WEIGHTS, os.O_RDONLY)
        size = int.from_bytes(os.pread(self._file, 8, 0), "little")
        self._header, self._start = json.loads(os.pread(self._file, size, 8)), 8 + size
        self._known: dict[str, Array] = {}
        self._word = lru_cache(_REMEMBERED)(self._of_word)

    def is_word(self, text: str) -> bool:
        return self._pieces.is_word(text)

    def _ids(self, word: str) -> tuple[int, ...]:
        return self._pieces.of(word, Hint.NONE)

    def likeness(self, word: str, others: Sequence[str]) -> float:
        """To the closest of the other words, whatever their context. This needs no pass of the model."""
        return max((float(self._word(word) @ self._word(other)) for other in others), default=0)

    def _of_word(self, word: str) -> Array:
        vector: Array = _unit(self._embeddings[[self._ids(word)]].sum(axis=1, dtype=np.float32))[0]
        return vector

    def sentences(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text."""
        found = {text: self._known.get(text) for text in texts}
        new = [text for text, vector in found.items() if vector is None]
        for batch in (new[at : at + _AT_ONCE] for at in range(0, len(new), _AT_ONCE)):
            found |= zip(batch, self._encode(batch), strict=True)
        if len(self._known) > _REMEMBERED:
            self._known = {}
        self._known |= {text: vector for text, vector in found.items() if vector is not None}
        return np.array([found[text] for text in texts], np.float32)

    def _encode(self, texts: Sequence[str]) -> Array:
        pieces = ([piece for word in text.split() for piece in self._ids(word)] for text in texts)
        ids = [[START, *each[:_LONGEST], END] for each in pieces]
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, ids), initial=0))]
        positions = self._weight(POSITIONS) + self._weight("embeddings.token_type_embeddings.weight")[0]
        x = np.concatenate([self._embeddings[each] + positions[: len(each)] for each in ids])
        x = self._norm("embeddings", x)
        for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            parts = [self._linear(f"{layer}.attention.self.{part}", x) for part in ("query", "key", "value")]
            mixed = np.concatenate([_attention(*(part[span] for part in parts)) for span in spans])
            x = self._norm(
                f"{layer}.attention.output", x + self._linear(f"{layer}.attention.output.dense", mixed)
            )
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", inner))
        return _unit(np.array([x[span].mean(axis=0) for span in spans]))

    def _weight(self, name: str) -> Array:
        start, end = self._header[name]["data_offsets"]
        raw = os.pread(self._file, end - start, self._start + start)
        return np.frombuffer(raw, "<f4").reshape(self._header[name]["shape"])

    def _linear(self, name: str, x: Array) -> Array:
        return x @ self._weight(f"{name}.weight").T + self._weight(f"{name}.bias")

    def _norm(self, name: str, x: Array) -> Array:
        scaled: Array = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-12)
        return scaled * self._weight(f"{name}.LayerNorm.weight") + self._weight(f"{name}.LayerNorm.bias")


def _attention(*query_key_value: Array) -> Array:
    query, key, value = (x.reshape(len(x), _HEADS, -1).swapaxes(0, 1) for x in query_key_value)
    scores = query @ key.swapaxes(1, 2) / math.sqrt(WIDTH / _HEADS)
    shares = np.exp(scores - scores.max(axis=2, keepdims=True))
    mixed: Array = (shares / shares.sum(axis=2, keepdims=True)) @ value
    return mixed.swapaxes(0, 1).reshape(-1, WIDTH)


def _gelu(x: Array) -> Array:
    result: Array = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return result


def _unit(rows: Array) -> Array:
    result: Array = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return result
