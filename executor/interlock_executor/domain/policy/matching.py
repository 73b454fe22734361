"""Helpers for matching the policy's entries, shared by reads and writes."""

from collections.abc import Set

from interlock_contracts.actions.runbooks import RUN_RUNBOOK
from interlock_contracts.catalogue import READS, WRITES
from interlock_contracts.markdown import code
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.policy.model import Policy, Rule, Scope
from interlock_executor.domain.policy.targets import RUNBOOKS, Dimension, matches
from interlock_executor.domain.policy.verdict import Effect, Proposal, Verdict

NOBODY = Identity(name="nobody", known=False)


def binds(entry: Scope, author: Identity) -> bool:
    """True if the entry's `teams` and `except_teams` include this author."""
    teams = {team.casefold() for team in author.teams if author.known}

    def is_in(listed: list[str]) -> bool:
        return any(team.casefold() in teams for team in listed)

    return (not entry.teams or is_in(entry.teams)) and not is_in(entry.except_teams)


def names_of(action: str) -> tuple[str, ...]:
    """The action, and the older ones whose restrictions bind it."""
    entry = WRITES.get(action) or READS.get(action)
    return (action, *(entry.restricted_as if entry else ()))


def concerns(entry: Scope, action: str, *, in_a_runbook: bool = False) -> bool:
    """True if the entry's `actions` take in this one. What is allowed is never inherited."""
    allows = isinstance(entry, Rule) and entry.effect == "auto"
    inherited = (*names_of(action), RUN_RUNBOOK.name) if in_a_runbook else names_of(action)
    return any(matches(entry.actions, name) for name in ([action] if allows else inherited))


def applies(entry: Scope, proposal: Proposal, author: Identity) -> bool:
    return (
        concerns(entry, proposal.action, in_a_runbook=proposal.in_a_runbook)
        and binds(entry, author)
        and all(each.overlaps(patterns, proposal.resource) for each, patterns in entry.conditions.items())
    )


def verdict_of(entry: Scope, effect: Effect, finding: str) -> Verdict:
    reason = f"{finding} (rule {code(entry.name)}). {' '.join(entry.reason.split())}"
    return Verdict(effect=effect, rule=entry.name, reason=reason.rstrip())


def rules_about(action: str, policy: Policy) -> list[Rule]:
    """The rules that could allow or deny this write, on some resource."""
    own = {*policy.targets[action].dimensions, RUNBOOKS}
    return [
        rule
        for rule in policy.rules
        if rule.conditions.keys() <= own
        and (concerns(rule, action) if rule.effect == "deny" else matches(rule.actions, action))
    ]


def unnamed_writes(policy: Policy) -> list[str]:
    """The writes that never run unattended, since they are new and no `auto` rule names them."""
    named = {action for rule in policy.rules if rule.effect == "auto" for action in rule.actions}
    return [name for name, write in WRITES.items() if write.opt_in and name not in named]


def could_allow(rules: list[Rule], policy: Policy, matched: Set[Dimension]) -> bool:
    """True if the rules let anybody make a write. The caller has already filtered them on `matched`.

    A denial with any other condition leaves some people or some resources allowed.
    """
    for rule in rules:
        if (
            rule.effect == "deny"
            and rule.conditions.keys() <= matched
            and not (rule.teams or rule.except_teams)
        ):
            return False
    return policy.default != "deny" or any(rule.effect != "deny" for rule in rules)
