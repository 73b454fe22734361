"""The rules that protect what a write touches beside its target, such as the pods that a drain evicts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from interlock_contracts.markdown import code, joined
from interlock_executor.domain.policy.matching import NOBODY, applies
from interlock_executor.domain.policy.model import Freeze, Policy, Rule
from interlock_executor.domain.policy.verdict import Proposal, Verdict

_NAMED = 50


def protections(proposal: Proposal, policy: Policy) -> Iterator[Verdict]:
    """One verdict for each such rule. It never denies: the approver decides, knowing of the rule."""
    effects = list(policy.targets[proposal.action].side_effects(proposal))
    if not effects:
        return
    entries: list[Rule | Freeze] = [rule for rule in policy.rules if rule.effect != "auto"]
    entries += [freeze for freeze in policy.freezes if freeze.is_on(proposal.now)]
    authors, protected = proposal.authors or [NOBODY], defaultdict(list)
    for place, entry in enumerate(entries):
        if any(applies(entry, proposal, author) for author in authors):
            continue  # It has its say on the write itself.
        for effect in effects:
            as_writes = (
                replace(
                    proposal,
                    action=action,
                    resource=effect.resource.in_runbook(proposal.resource.get("runbook")),
                )
                for action in (proposal.action, effect.action)
            )
            if any(applies(entry, write, author) for write in as_writes for author in authors):
                protected[place].append(effect.label)
    for place, labels in protected.items():
        entry = entries[place]
        names = [*map(code, labels[:_NAMED])]
        names += [f"{len(labels) - _NAMED} more"] if len(labels) > _NAMED else []
        reason = (
            f"The rule {code(entry.name)} protects {joined(names, 'and')}, which this also affects. "
            f"Approving it overrides that rule. {' '.join(entry.reason.split())}"
        )
        yield Verdict(effect="approve", rule=entry.name, reason=reason.rstrip())
