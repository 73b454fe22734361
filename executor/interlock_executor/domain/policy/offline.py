"""For `interlock policy explain`, which judges a write from its arguments alone."""

from interlock_executor.domain.policy.matching import concerns
from interlock_executor.domain.policy.model import Policy
from interlock_executor.domain.policy.targets import Estimate, Unspecified
from interlock_executor.domain.policy.verdict import Proposal


def unjudged(proposal: Proposal, estimate: Estimate, policy: Policy) -> list[str]:
    """What could still restrict the write, once an executor knows the live target and the earlier writes."""
    unplaced = [
        entry
        for entry in (*policy.rules, *policy.limits, *policy.freezes)
        if any(isinstance(proposal.resource.get(each.attribute), Unspecified) for each in entry.conditions)
    ]
    uncounted = [limit for limit in policy.limits if not limit.bounds.keys().isdisjoint(estimate.unknown)]
    entries = (*unplaced, *uncounted, *policy.cooldowns)
    names = [entry.name for entry in entries if concerns(entry, proposal.action)]
    names += [name for name, section in (("budget", policy.budget), ("pause", policy.pause)) if section]
    return [*dict.fromkeys(names), *estimate.caveats]
