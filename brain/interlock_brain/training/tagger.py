"""Fine-tunes the tagger: a LoRA adapter on the base model, and three heads."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from safetensors import safe_open
from safetensors.numpy import save_file

from interlock_brain.training import network
from interlock_brain.training.corpus import Example
from interlock_brain.training.optimizer import Optimizer
from interlock_brain.training.variation import Token, Variation
from interlock_brain.understanding.adapter import ADAPTER, NETWORK, POSITIONS, WORDS, base_weights, merged
from interlock_brain.understanding.frames import Kind, Role
from interlock_brain.understanding.pieces import END, START, WINDOW, Pieces
from interlock_brain.understanding.words import Hint

if TYPE_CHECKING:
    from torch import Tensor

_BATCH = 640  # pieces
_WARM_UP = 50  # steps
_GOING_ON = 0.4  # of the learning rate
_DROPOUT = 0.1
_UNMARKED = -100  # torch's target for "no loss here"
_ROLES, _KINDS = list(Role), list(Kind)


@dataclass(frozen=True)
class Run:
    epochs: int
    start: Path | None = None  # earlier weights to go on from, at a lower learning rate


@dataclass(frozen=True)
class Row:
    """One ticket. Each piece has an id and a hint, and a word's first piece a label and a role."""

    pieces: list[tuple[int, int, int, int]]
    kind: int


def train(examples: Sequence[Example], base: Path, out: Path, run: Run, say: Callable[[str], None]) -> None:
    import torch

    torch.manual_seed(0)
    random, pieces = Random(bool(run.start)), Pieces(base)
    variation = Variation(random)
    labels = sorted({"", *(label for example in examples for label in example.labels)})
    frozen = {name: torch.from_numpy(weight) for name, weight in base_weights(base)}
    adapter = network.new_adapter(frozen, {"labels": len(labels), "roles": len(Role), "kinds": len(Kind)})
    is_whole = run.start and _load(adapter, labels, run.start / ADAPTER)
    earlier = {name: weight.detach().clone() for name, weight in adapter.items()}

    batches: list[list[Row]] = []
    for epoch in range(run.epochs):
        # A ticket whose arguments are not marked teaches less, so it is in every other pass only.
        chosen = [e for at, e in enumerate(examples) if e.roles or (at + epoch) % 2]
        batches += _batches([_row(variation.of(e), e.kind, pieces, labels) for e in chosen], random)
    optimizer, peak = Optimizer(adapter), _GOING_ON if run.start else 1
    started, recent = time.monotonic(), 0.0
    for step, batch in enumerate(batches, 1):
        loss = _loss(frozen | adapter, batch)
        optimizer.step(loss, peak * min(step / _WARM_UP, 1 - (step - 1) / len(batches)))
        recent += loss.item() / 100
        if step % 100 == 0:
            say(f"step {step} of {len(batches)}: loss {recent:.3f}, {time.monotonic() - started:.0f} s")
            recent = 0

    # The mean of two trainings errs less than either: each has slips of its own.
    final = {name: (weight + earlier[name]) / 2 for name, weight in adapter.items()} if is_whole else adapter
    stored = {name: weight.detach().half().numpy() for name, weight in final.items()}
    save_file(stored, out / ADAPTER, {"labels": ",".join(labels)})
    network.export({name: torch.from_numpy(w) for name, w in merged(base, stored).items()}, out / NETWORK)


def _load(adapter: network.Weights, labels: list[str], path: Path) -> bool:
    """False if the earlier weights lack a label, which then keeps its new, random column."""
    with safe_open(path, "torch") as stored:
        earlier = stored.metadata()["labels"].split(",")
        shared = [label for label in labels if label in earlier]
        ours, theirs = ([known.index(label) for label in shared] for known in (labels, earlier))
        for name, weight in adapter.items():
            if name.startswith("labels."):
                weight.data[..., ours] = stored.get_tensor(name)[..., theirs].float()
            else:
                weight.data.copy_(stored.get_tensor(name))
    return shared == labels


def _row(tokens: list[Token], kind: Kind, pieces: Pieces, labels: list[str]) -> Row:
    row = [(START, int(Hint.NONE), _UNMARKED, _UNMARKED)]
    for token in tokens:
        first, *rest = pieces.of(token.text, token.hint)
        role = _UNMARKED if token.role is None else _ROLES.index(token.role)
        label = _UNMARKED if token.label is None else labels.index(token.label)
        row.append((first, token.hint, label, role))
        row += [(piece, token.hint, _UNMARKED, _UNMARKED) for piece in rest]
    return Row([*row[: WINDOW + 1], (END, Hint.NONE, _UNMARKED, _UNMARKED)], _KINDS.index(kind))


def _batches(rows: list[Row], random: Random) -> list[list[Row]]:
    """Tickets of about one length go together, so that little is spent on padding."""

    def filled() -> Iterator[list[Row]]:
        batch: list[Row] = []
        for row in sorted(rows, key=lambda row: len(row.pieces) + 3 * random.random()):
            batch.append(row)
            if len(batch) * (len(row.pieces) + 4) >= _BATCH:
                yield batch
                batch = []
        yield from filter(None, [batch])

    batches = list(filled())
    random.shuffle(batches)
    return batches


def _loss(weights: network.Weights, batch: list[Row]) -> "Tensor":
    import torch
    from torch.nn.functional import cross_entropy

    length = max(len(row.pieces) for row in batch)
    padding = (0, 0, _UNMARKED, _UNMARKED)
    padded = torch.tensor([row.pieces + [padding] * (length - len(row.pieces)) for row in batch])
    ids, hints, labels, roles = padded.unbind(dim=2)
    embedded = weights[WORDS][ids] + weights[POSITIONS][:length] + weights["hints"][hints]
    by_label, by_role, by_kind = network.forward(weights, embedded, ids > 0, _DROPOUT)
    # A word of a short ticket counts for more, or the long ones would drown them.
    per_word = sum(
        cross_entropy(scores.transpose(1, 2), wanted, reduction="sum") * weight
        for scores, wanted, weight in ((by_label, labels, 1), (by_role, roles, 2))
    )
    per_ticket = cross_entropy(by_kind, torch.tensor([row.kind for row in batch]), reduction="sum")
    return (per_word / (5 * length) ** 0.5 + 1.5 * per_ticket) / 24
