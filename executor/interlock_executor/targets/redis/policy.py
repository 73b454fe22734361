"""What the policy can say about Redis."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

from interlock_contracts.markdown import code
from interlock_executor.domain.assessment import Facts, Resource
from interlock_executor.domain.policy.reads import ReadAccess
from interlock_executor.domain.policy.targets import ANY, Bound, Dimension, Estimate, TargetPolicy, Text
from interlock_executor.domain.policy.verdict import Proposal, Verdict
from interlock_executor.targets.redis.keys import MAX_KEYS, could_reach, fixed_start, key_bytes


def keys_of(resource: Resource) -> list[str]:
    """The keys that were named, or that the resource's `pattern` matched at the preview."""
    return resource.get("keys") or []


def allows(access: ReadAccess, instance: str, *keys: str) -> bool:
    return access.allows(Resource(instance=instance, keys=list(keys)))


def _prefix(text: str) -> str:
    prefix = text.removesuffix("*")
    if "*" in prefix:
        raise ValueError(r"a prefix is not a pattern: it may only end in `*`. Write a literal star as \x2a")
    return prefix


class _KeyPrefixes(Dimension):
    """A write's pattern is judged by every key that it could match, not only by those that exist now."""

    def overlaps(self, patterns: Sequence[str], resource: Resource) -> bool:
        glob = resource.get("pattern")
        if glob is not None and any(could_reach(glob, key_bytes(prefix)) for prefix in patterns):
            return True
        return any(self._under(patterns, resource))

    def covers(self, patterns: Sequence[str], resource: Resource) -> bool:
        return all(self._under(patterns, resource))

    def hides(self, patterns: Sequence[str], resource: Resource) -> bool:
        return any(self._under(patterns, resource))

    def describe(self, patterns: Sequence[str]) -> str:
        return " or ".join(code(f"{prefix}*") for prefix in patterns)

    @staticmethod
    def _under(patterns: Sequence[str], resource: Resource) -> Iterator[bool]:
        """For the glob and for each key: whether it lies wholly under one of the prefixes."""
        prefixes = tuple(map(key_bytes, patterns))
        if (glob := resource.get("pattern")) is not None:
            yield fixed_start(glob).startswith(prefixes)
        for key in keys_of(resource):
            yield key_bytes(key).startswith(prefixes)


def _too_many_keys(bound: int, write: Proposal, before: Sequence[Proposal]) -> str | None:
    """Keys add up over a plan. Otherwise two small steps would pass where one large step does not."""
    own, earlier = write.facts.get("keys"), sum(step.facts.get("keys") or 0 for step in before)
    if not own or own + earlier <= bound:
        return None
    return f"{own + earlier} keys{' in one plan' if earlier else ''} is over the limit of {bound}"


INSTANCES = Dimension("instances", "instance", "Redis instance names, with wildcards.")
KEY_PREFIXES = _KeyPrefixes(
    "key_prefixes",
    "keys",
    "How Redis keys begin: `queue:` or `queue:*`.",
    Annotated[Text, AfterValidator(_prefix)],
)
_MAX_KEYS = Bound("max_keys", "The most Redis keys in the writes of one plan.", _too_many_keys)


class _RedisPolicy(TargetPolicy):
    def resource_of(self, args: Mapping[str, Any]) -> Resource:
        return Resource(
            id=args.get("action_id", ""),
            instance=args.get("instance") or ANY,
            keys=[args["key"]] if "key" in args else args.get("keys", []),
            pattern=args.get("pattern"),
        )

    def describe(self, resource: Resource) -> str:
        pattern, keys = resource.get("pattern"), keys_of(resource)
        if pattern is None and len(keys) > 1:
            return f"{len(keys)} keys"
        return code(pattern or (keys[0] if keys else resource.id))

    def fixed_verdicts(self, proposal: Proposal) -> Iterator[Verdict]:
        if (keys := proposal.facts.get("keys") or 0) > MAX_KEYS:
            reason = (
                f"{keys} keys is more than the {MAX_KEYS} that one write can take. Use a narrower pattern."
            )
            yield Verdict(effect="deny", rule="too-many-keys", reason=reason)

    def estimate(self, args: Mapping[str, Any]) -> Estimate:
        facts = Facts(keys=len(set(keys_of(self.resource_of(args)))))
        return Estimate(facts, unknown=[_MAX_KEYS] if "pattern" in args else [])


POLICY = _RedisPolicy(title="Redis", dimensions=(INSTANCES, KEY_PREFIXES), bounds=(_MAX_KEYS,))
