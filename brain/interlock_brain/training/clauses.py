"""Fits the linear model of clauses: which of those beside a request are harmless."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from interlock_brain.training.corpus import Example
from interlock_brain.understanding.adapter import CLAUSES
from interlock_brain.understanding.clauses import FEATURES, clauses, features
from interlock_brain.understanding.frames import HOLDS, Kind, Role
from interlock_brain.understanding.words import TARGETS
from interlock_contracts.catalogue import WRITES

_HARMLESS_IN = (Kind.REQUEST, Kind.QUESTION, Kind.CHANGE)
# Requests outnumber holds. At full weight, any clause that names a workload would seem to hold back.
_REQUESTS_WEIGHT = 0.15


def train(examples: Sequence[Example], out: Path) -> None:
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    rows, holds, weights = zip(*(row for example in examples for row in _rows(example)), strict=True)
    starts = np.cumsum([0, *map(len, rows)])
    counts = csr_matrix((np.ones(starts[-1]), np.concatenate(rows), starts), shape=(len(rows), FEATURES))
    fitted = LogisticRegression(C=2, fit_intercept=False, solver="liblinear", random_state=0).fit(
        counts, holds, weights
    )
    save_file({"weights": fitted.coef_[0].astype(np.float16)}, out / CLAUSES)


def _rows(example: Example) -> Iterator[tuple[list[int], bool, float]]:
    """A second request counts as holding back too: the plan would not be whole without it."""
    first = next((at for at, label in enumerate(example.labels) if label in WRITES), len(example.labels))
    # Talk that tells of a change in its own words never stands beside a request, and would only blur this.
    is_telling = first == len(example.labels) and any(
        label in ("report", "musing", "negated") and word.hint in TARGETS
        for word, label in zip(example.words, example.labels, strict=True)
    )
    for clause in [] if is_telling else clauses(example.words):
        labels = {example.labels[word.at] for word in clause} - {""}
        is_qualifier = example.roles and any(example.roles[word.at] is Role.EXTRA for word in clause)
        opens = any(
            word.at == 0 or example.labels[word.at - 1] != example.labels[word.at] for word in clause[:3]
        )
        asks = labels and opens and example.kind in (Kind.REQUEST, Kind.CHANGE)
        holds = labels & {*HOLDS, "correct", "drop"} or (is_qualifier and example.kind is not Kind.QUESTION)
        if holds or asks:
            yield features(clause, clause[0].at > first), True, 1 if holds else _REQUESTS_WEIGHT
        elif not labels and example.kind in _HARMLESS_IN:
            yield features(clause, clause[0].at > first), False, 1
