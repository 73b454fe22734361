"""An upgrade allows nothing: a policy that was written before an action existed does not set it loose."""

from dataclasses import replace

import pytest

from interlock_contracts.actions.kubernetes import DESCRIBE
from interlock_contracts.actions.releases import ROLLBACK
from interlock_contracts.catalogue import READS, WRITES
from interlock_executor.domain.policy.matching import could_allow, rules_about, unnamed_writes
from interlock_executor.domain.policy.reads import ReadAccess
from tests.executor.domain.policy.test_policy import ANA, CART, ran, verdict
from tests.support.built_in import parse

NEW = "k8s.rewind"
NAMED = f"{{name: named, actions: [{NEW}], effect: auto}}"


@pytest.fixture(autouse=True)
def new_actions(monkeypatch):
    targets = parse("default: auto").targets
    monkeypatch.setitem(WRITES, NEW, replace(ROLLBACK, name=NEW, restricted_as=(ROLLBACK.name,)))
    monkeypatch.setitem(READS, "k8s.peek", replace(DESCRIBE, name="k8s.peek", restricted_as=(DESCRIBE.name,)))
    monkeypatch.setitem(targets, NEW, targets[ROLLBACK.name])


@pytest.mark.parametrize(
    ("default", "rules", "expected"),
    [
        ("auto", "", ("approve", "new-action")),
        ("auto", "{name: a, actions: ['k8s.*'], effect: auto}", ("approve", "new-action")),
        ("auto", "{name: a, actions: [release.rollback], effect: auto}", ("approve", "new-action")),
        ("deny", "{name: a, namespaces: [shop], effect: auto}", ("approve", "new-action")),
        ("auto", f"{{name: a, actions: [{NEW}], namespaces: [qa], effect: auto}}", ("approve", "new-action")),
        ("auto", f"{{name: a, actions: [{NEW}], teams: [sre], effect: auto}}", ("approve", "new-action")),
        ("deny", "", ("deny", "default")),
        ("deny", "{name: a, actions: [release.rollback], effect: approve}", ("deny", "default")),
        ("deny", "{name: a, actions: ['k8s.*'], effect: auto}", ("deny", "default")),
        ("deny", NAMED, ("auto", "named")),
        ("auto", NAMED + ", {name: a, actions: ['release.*'], effect: deny}", ("deny", "a")),
        ("auto", NAMED + ", {name: a, actions: [release.rollback], effect: approve}", ("approve", "a")),
    ],
)
def test_a_new_write_runs_unattended_only_where_a_rule_names_it(default, rules, expected):
    assert verdict(parse(f"default: {default}\nrules: [{rules}]"), NEW) == expected


@pytest.mark.parametrize(
    "section",
    [
        "limits: [{name: old, actions: [release.rollback], max_replicas: 1, effect: approve}]",
        "cooldowns: [{name: old, actions: [release.rollback], minutes: 5}]",
        "freezes: [{name: old, actions: [release.rollback], timezone: UTC, effect: approve}]",
    ],
)
@pytest.mark.parametrize(("earlier", "action"), [(ROLLBACK.name, NEW), (NEW, NEW), (NEW, ROLLBACK.name)])
def test_other_restrictions_on_the_older_write_bind_it(section, earlier, action):
    policy = parse(f"default: auto\nrules: [{NAMED}]\n{section}")
    assert verdict(policy, action, earlier=[ran(1, earlier)], replicas=2) == ("approve", "old")


def test_a_limit_on_the_older_read_binds_a_new_one():
    policy = parse("default: auto\nreads: [{name: private, actions: [k8s.describe], namespaces: [shop]}]")
    assert ReadAccess(policy, "k8s.peek", [ANA]).denial([CART]).rule == "private"


@pytest.mark.parametrize(
    ("default", "effect", "allowed"),
    [("auto", "deny", False), ("deny", "approve", False), ("auto", "approve", True)],
)
def test_rights_are_asked_for_only_if_it_could_run(default, effect, allowed):
    policy = parse(f"default: {default}\nrules: [{{name: a, actions: [release.rollback], effect: {effect}}}]")
    assert could_allow(rules_about(NEW, policy), policy, set()) is allowed


def test_the_writes_that_no_rule_names_are_listed():
    assert NEW in unnamed_writes(parse("default: auto"))
    assert {NEW, "k8s.scale"}.isdisjoint(unnamed_writes(parse(f"default: auto\nrules: [{NAMED}]")))


def test_an_action_is_restricted_only_as_others_of_its_kind():
    for entries in (READS, WRITES):
        assert {name for entry in entries.values() for name in entry.restricted_as} <= entries.keys()
