"""Takes credentials out of whatever leaves the executor, and leaves the names that the work needs.

A credential is known by its shape, or by the name beside it. Randomness alone is no sign: pod names, digests
and commits look just as random. Each repeat in a pattern is bounded or consumes what it scans,
so time is linear.
"""

from interlock_executor.domain.redaction.named_values import why_hidden
from interlock_executor.domain.redaction.names import is_secret_name
from interlock_executor.domain.redaction.nested import redact_json
from interlock_executor.domain.redaction.text import keep_secret, redact
from interlock_executor.domain.redaction.values import REDACTED

__all__ = ["REDACTED", "is_secret_name", "keep_secret", "redact", "redact_json", "why_hidden"]
