"""The embedded tagger: a small pretrained encoder with an adapter, run by onnxruntime."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open

from interlock_brain.understanding.adapter import ADAPTER, NETWORK, POSITIONS, TRAINED, WORDS, Array, merged
from interlock_brain.understanding.clauses import clauses
from interlock_brain.understanding.frames import Frame, Kind, Mark, Role, Tagging
from interlock_brain.understanding.passage import Passage
from interlock_brain.understanding.pieces import END, START, WINDOW, Pieces
from interlock_brain.understanding.spelling import Spelling
from interlock_brain.understanding.words import Hint, Word

_ROLES, _KINDS = list(Role), list(Kind)
# What a change of label costs, in log odds: inside a clause, and at its edge.
_SWITCH, _SWITCH_AT_EDGE = 2.5, 0.3
_RULED_OUT = re.compile(
    r"(?<!why )\b(not|instead of|rather than|(?<!well )(?<!such )as|next to)( (in|on|the))?$"
)
_CLOSER_LOOKS = 2
_SURELY = 0.95
_OPENING = 4  # words, at least, of the first lines of a very long ticket
_PLACE_ODDS = 4  # a missed environment is worse than a question, so a place counts at lower odds


class Tagger:
    def __init__(self, base: Path, vocabulary: Iterable[str], trained: Path = TRAINED) -> None:
        """`vocabulary` holds the words whose typos are mended."""
        with safe_open(trained / ADAPTER, "numpy") as stored:
            self._labels: list[str] = stored.metadata()["labels"].split(",")
            weights = merged(base, {name: stored.get_tensor(name) for name in stored.keys()})  # noqa: SIM118
        self.pieces = Pieces(base)
        self._spelling = Spelling(vocabulary, self.pieces.is_word)
        self.embeddings = weights.pop(WORDS).astype(np.float16)
        self._positions, self._hints = weights.pop(POSITIONS), weights.pop("hints")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a brain is one core's work; run more brains for more
        options.enable_cpu_mem_arena = False  # or one long ticket would keep its memory for ever
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession((trained / NETWORK).read_bytes(), options)

    def tag(self, passage: Passage) -> Tagging:
        if not passage.words:
            return Tagging({Kind.OTHER: 1}, [])
        self._spelling.mend(passage.words, passage.workloads)
        by_label, by_role, by_kind = zip(*map(self._odds, self._windows(passage.words)), strict=True)
        # Of a long ticket, the windows in which something is said decide its kind.
        weights = [1.001 - odds[:, 0].min() for odds in by_label]
        if max(by_kind[0][_KINDS.index(kind)] for kind in (Kind.REQUEST, Kind.QUESTION)) > _SURELY:
            weights = [1] + [0] * (len(weights) - 1)  # the rest is its background
        kinds = dict(zip(Kind, np.average(by_kind, axis=0, weights=weights).tolist(), strict=True))
        odds = np.concatenate(by_label)
        frames = list(self._frames(passage.words, odds))
        # In a form no one word may ask for much, though the whole is surely a request.
        for _ in range(_CLOSER_LOOKS if kinds[Kind.REQUEST] > _SURELY else 0):
            odds[:, 0] /= 10
            frames = frames or list(self._frames(passage.words, odds))
        loose: list[Mark] = []
        for mark in _marks(passage.words, np.concatenate(by_role)):
            owner = next((frame for frame in frames if set(frame.words) & set(mark.words)), None)
            (owner.marks if owner else loose).append(mark)
        return Tagging(kinds, frames, loose)

    def _windows(self, words: Sequence[Word]) -> Iterator[list[tuple[tuple[int, ...], Hint]]]:
        window: list[tuple[tuple[int, ...], Hint]] = []
        size = 0
        for word in words:
            pieces = self.pieces.of(word.lower, word.hint)
            is_boundary = size > WINDOW * 0.8 and words[word.at - 1].is_mark
            # A request at the top would drown in the pages that follow it.
            ends_opening = (
                len(words) > 2 * WINDOW and len(window) == word.at >= _OPENING and word.hint is Hint.BREAK
            )
            if size + len(pieces) > WINDOW or is_boundary or ends_opening:
                yield window
                window, size = [], 0
            window.append((pieces, word.hint))
            size += len(pieces)
        yield window

    def _odds(self, window: list[tuple[tuple[int, ...], Hint]]) -> tuple[Array, Array, Array]:
        """Of each word's label, of its role, and of the window's kind."""
        ids = [START, *(piece for pieces, _ in window for piece in pieces), END]
        hints = [0, *(int(hint) for pieces, hint in window for _ in pieces), 0]
        firsts = np.cumsum([1, *(len(pieces) for pieces, _ in window)])[:-1]
        embedded = self.embeddings[ids] + self._positions[: len(ids)] + self._hints[hints]
        labels, roles, kinds = self._session.run(None, {"embedded": embedded[None]})
        return labels[0, firsts], roles[0, firsts], kinds[0]

    def _frames(self, words: list[Word], odds: Array) -> Iterator[Frame]:
        edges = {
            at for clause in clauses(words) for at in (clause[0].at, clause[0].at + 1, clause[-1].at + 1)
        }
        costs = [_SWITCH_AT_EDGE if word.at in edges or word.is_mark else _SWITCH for word in words]
        path = _best_path(np.log(odds + 1e-9), costs)
        runs = groupby(words, key=lambda word: 0 if word.hint is Hint.SUBJECT_END else path[word.at])
        for label, run in runs:
            if label and (own := _trimmed(list(run))):
                rows = odds[[word.at for word in own]]
                # How sure it is of this label against the others, wherever the frame may start and end.
                shares = (rows[:, 1:].sum(axis=0) / rows[:, 1:].sum()).tolist()
                by_label = dict(zip(self._labels[1:], shares, strict=True))
                yield Frame(self._labels[label], own, shares[label - 1], odds=by_label)


def _best_path(scores: Array, costs: list[float]) -> list[int]:
    """The likeliest label for each word, where neighbours tend to share one (Viterbi)."""
    best, came_from = scores[0], []
    for row, cost in zip(scores[1:], costs[1:], strict=True):
        switched = best.max() - cost
        came_from.append(np.where(best >= switched, np.arange(len(best)), best.argmax()))
        best = np.maximum(best, switched) + row
    path = [int(best.argmax())]
    for sources in reversed(came_from):
        path.append(int(sources[path[-1]]))
    return path[::-1]


def _marks(words: list[Word], odds: Array) -> Iterator[Mark]:
    odds[[word.at for word in words if word.hint is Hint.PLACE], _ROLES.index(Role.PLACE)] *= _PLACE_ODDS
    roles = [_ROLES[best] for best in odds.argmax(axis=1)]
    for (role, _), run in groupby(words, key=lambda word: (roles[word.at], id(word.line))):
        if role and (own := _trimmed(list(run))):
            # Acting on what was ruled out would be a bad mistake, so these words outrank the tagger.
            before = " ".join(word.lower for word in words[max(own[0].at - 3, 0) : own[0].at])
            is_ruled_out = role in (Role.TARGET, Role.PLACE) and _RULED_OUT.search(before)
            yield Mark(Role.OLD if is_ruled_out else role, own)


def _trimmed(words: list[Word]) -> list[Word]:
    inside = [at for at, word in enumerate(words) if not word.is_mark or word.text == "*"]
    return words[inside[0] : inside[-1] + 1] if inside else []
