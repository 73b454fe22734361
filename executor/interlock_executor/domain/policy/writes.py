"""Judges one write. The strictest entry that applies wins, so the order of the file does not matter."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from interlock_contracts.actions.runbooks import RUN_RUNBOOK
from interlock_contracts.catalogue import WRITES
from interlock_contracts.markdown import code
from interlock_executor.domain.identity import Identity
from interlock_executor.domain.mode import Mode
from interlock_executor.domain.policy.matching import NOBODY, applies, names_of, verdict_of
from interlock_executor.domain.policy.model import Limit, Policy
from interlock_executor.domain.policy.side_effects import protections
from interlock_executor.domain.policy.targets import matches
from interlock_executor.domain.policy.verdict import EarlierWrite, Effect, Proposal, Verdict

STRICTEST_FIRST: tuple[Effect, ...] = ("deny", "dry_run", "approve", "auto")

_SAYS: dict[Effect, str] = {
    "deny": "is denied",
    "dry_run": "is only previewed",
    "approve": "needs approval",
    "auto": "may run unattended",
}


def decide(proposal: Proposal, policy: Policy) -> Verdict:
    """A denial outranks the mode, so that a dry run shows what a real run would refuse."""
    return findings(proposal, policy)[0]


def findings(proposal: Proposal, policy: Policy) -> list[Verdict]:
    """Every verdict on the write, strictest first."""
    authors = proposal.authors or [NOBODY]
    found = [verdict for author in authors for verdict in _by_rules(proposal, policy, author)]
    if proposal.in_a_runbook:  # The policy must allow the runbook as well as its step.
        whole = replace(proposal, action=RUN_RUNBOOK.name)
        found += [verdict for author in authors for verdict in _by_rules(whole, policy, author)]
    if owner := proposal.facts.owner:
        effect: Effect = "deny" if owner.reverts else "approve"
        found.append(Verdict(effect=effect, rule=f"owned-by-{owner.controller}", reason=owner.advice))
    for author in authors:
        found += _by_circumstances(proposal, policy, author)
    found += policy.targets[proposal.action].fixed_verdicts(proposal)
    found += protections(proposal, policy)
    found += _by_recent_writes(proposal, policy)
    if not all(author.known for author in authors):
        reason = "The configuration does not know who asked for this, so it needs approval."
        found.append(Verdict(effect="approve", rule="unknown-author", reason=reason))
    if proposal.mode is Mode.DRY_RUN:
        found.append(
            Verdict(effect="dry_run", rule="mode", reason="In `dry_run` mode a write is only previewed.")
        )
    elif proposal.mode is Mode.COPILOT:
        found.append(
            Verdict(effect="approve", rule="mode", reason="In `copilot` mode each write needs approval.")
        )
    return sorted(dict.fromkeys(found), key=lambda verdict: STRICTEST_FIRST.index(verdict.effect))


def _by_rules(proposal: Proposal, policy: Policy, author: Identity) -> Iterator[Verdict]:
    """A rule restricts a write that it overlaps. It replaces the default only if it covers all of it."""
    what = f"{code(proposal.action)} on {_described(proposal, policy)}"
    covering = []
    for rule in policy.rules:
        if not applies(rule, proposal, author):
            continue
        only_partly = [
            dimension.describe(patterns)
            for dimension, patterns in rule.conditions.items()
            if not dimension.covers(patterns, proposal.resource)
        ]
        if not only_partly:
            covering.append(rule)
            yield verdict_of(rule, rule.effect, f"{what} {_SAYS[rule.effect]}")
        elif rule.effect != "auto":
            finding = f"{what} {_SAYS[rule.effect]}, as it could reach {' and '.join(only_partly)}"
            yield verdict_of(rule, rule.effect, finding)
    if any(proposal.action in rule.actions for rule in covering):
        return
    # The default also binds it where it binds an older write whose work this one does.
    if not all(any(matches(rule.actions, name) for rule in covering) for name in names_of(proposal.action)):
        reason = f"{what} {_SAYS[policy.default]}, by the policy's default."
        yield Verdict(effect=policy.default, rule="default", reason=reason)
    if WRITES[proposal.action].opt_in:
        reason = f"{what} needs approval until a rule of the policy names that action."
        yield Verdict(effect="approve", rule="new-action", reason=reason)


def _by_circumstances(proposal: Proposal, policy: Policy, author: Identity) -> Iterator[Verdict]:
    for limit in policy.limits:
        if not applies(limit, proposal, author):
            continue
        before = [step for step in proposal.before if applies(limit, step, author)]
        if excess := _excess(limit, proposal, before):
            yield verdict_of(limit, limit.effect, f"{excess}, so this {_SAYS[limit.effect]}")
    for freeze in policy.freezes:
        if freeze.is_on(proposal.now) and applies(freeze, proposal, author):
            until = f" until {freeze.until:%Y-%m-%d %H:%M} {freeze.timezone}" if freeze.until else ""
            yield verdict_of(freeze, freeze.effect, f"A freeze is on{until}, so this {_SAYS[freeze.effect]}")
    for cooldown in policy.cooldowns:
        if applies(cooldown, proposal, author) and (repeated := _repeated(cooldown.minutes, proposal)):
            finding = (
                f"{code(repeated.action)} already ran on {_described(proposal, policy)} in the last "
                f"{cooldown.minutes:g} min, so another {_SAYS[cooldown.effect]}"
            )
            yield verdict_of(cooldown, cooldown.effect, finding)


def _by_recent_writes(proposal: Proposal, policy: Policy) -> Iterator[Verdict]:
    if budget := policy.budget:
        spent = proposal.ahead + sum(write.unattended for write in _within(60, proposal))
        if spent >= budget.writes_per_hour:
            reason = f"The budget of {budget.writes_per_hour} unattended writes an hour is used up."
            yield Verdict(effect="approve", rule="budget", reason=f"{reason} This one needs approval.")
    if pause := policy.pause:
        failures = sum(write.failed for write in _within(pause.minutes, proposal))
        if failures >= pause.failures:
            reason = f"Unattended writes are paused: {failures} went wrong in the last {pause.minutes:g} min."
            yield Verdict(effect="approve", rule="pause", reason=f"{reason} This one needs approval.")


def _within(minutes: float, proposal: Proposal) -> Iterator[EarlierWrite]:
    since = proposal.now - timedelta(minutes=minutes)
    return (write for write in proposal.earlier if write.started_at > since)


def _repeated(minutes: float, proposal: Proposal) -> EarlierWrite | None:
    """The latest write in that time which did the same work on the same target."""
    for write in _within(minutes, proposal):
        alike = write.action in names_of(proposal.action) or proposal.action in names_of(write.action)
        if alike and write.target_id == proposal.resource.id:
            return write
    return None


def _excess(limit: Limit, proposal: Proposal, before: list[Proposal]) -> str | None:
    """How the write exceeds the first of the limit's bounds that it does exceed."""
    excesses = (bound.excess(value, proposal, before) for bound, value in limit.bounds.items())
    return next(filter(None, excesses), None)


def _described(proposal: Proposal, policy: Policy) -> str:
    return policy.targets[proposal.action].describe(proposal.resource)
