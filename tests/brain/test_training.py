"""The corpus, the shipped weights and the packs fit each other, and only training needs torch."""

import re
import subprocess
import sys

import pytest
from safetensors import safe_open

from interlock_brain.packs import PACKS
from interlock_brain.training import corpus
from interlock_brain.understanding.adapter import ADAPTER, TRAINED
from interlock_brain.understanding.frames import FOLLOW_UPS, HOLDS, Kind, Role
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.names import Names
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.catalogue import askable_writes

TEXT = "\n".join(path.read_text("utf-8") for folder in corpus.FOLDERS for path in folder.glob("*.txt"))
WITHOUT_TORCH = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "scipy"]))
import interlock_brain
for module in pkgutil.walk_packages(interlock_brain.__path__, "interlock_brain."):
    importlib.import_module(module.name)
from interlock_brain.training.__main__ import main
main()
"""


def test_the_weights_know_each_label_of_the_corpus_and_the_packs():
    aliases = {name for pack in PACKS for name in pack.aliases}
    known = (Labels(PACKS).asking - aliases) | HOLDS | FOLLOW_UPS
    with safe_open(TRAINED / ADAPTER, "numpy") as stored:
        assert {*stored.metadata()["labels"].split(",")} == {"", *known}
    assert {*re.findall(r"\[\[([a-z][\w.]+):", TEXT)} == known
    assert askable_writes().keys() - {"runbook.run"} <= known | aliases  # a runbook needs no training


def test_what_was_trained_here_is_small():
    assert 0 < sum(path.stat().st_size for path in TRAINED.iterdir()) < 10_000_000


def test_the_corpus_knows_no_workload_of_the_sandbox():
    assert not {"image-resizer", "nightly-reindex", "booking-api", "refund-worker"} & {
        *re.findall(r"[\w-]+", TEXT)
    }


def test_marks_follow_their_words_through_markup():
    line = "Slow || h3. Ask\\n[[k8s.scale: take *{t:web}* to {{{v:6}}}]]\\nRollback plan: take web to 2"
    example = corpus.example(line, Names(Inventory()), has_roles=True)
    marked = [(word.text, role) for word, role in zip(example.words, example.roles, strict=True) if role]
    assert (marked, example.kind) == ([("web", Role.TARGET), ("6", Role.VALUE)], Kind.REQUEST)


def test_every_module_imports_without_torch_and_training_says_what_to_install():
    ran = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True, timeout=120)
    assert (ran.returncode, ran.stderr) == (
        1,
        "Training needs more packages. Install them with: pip install '.[train]'\n",
    )


@pytest.mark.slow
def test_a_short_training_gives_weights_that_the_brain_can_read_with(tmp_path):
    # Its threads spin while they wait for each other, which stalls it on a busy machine.
    pytest.importorskip("torch", reason="needs the train extra").set_num_threads(1)
    from interlock_brain.training import clauses, tagger
    from interlock_brain.understanding.base_model import base_model
    from interlock_brain.understanding.clauses import ClauseModel
    from interlock_brain.understanding.passage import Passage
    from interlock_brain.understanding.tagger import Tagger

    examples = list(corpus.examples())[::40]
    clauses.train(examples, tmp_path)
    tagger.train(examples, base_model(), tmp_path, tagger.Run(1, start=TRAINED), print)
    words = corpus.example("please restart web-app", Names(Inventory()), has_roles=True).words
    tagging = Tagger(base_model(), [], tmp_path).tag(Passage(words, [], whole=True, is_reply=False))
    assert [frame.label for frame in tagging.frames] == ["k8s.restart"]
    assert 0 < ClauseModel(tmp_path).holds_back(words, follows=False) < 1
