"""The company's Deployments and their releases. The cluster and the release store come from this."""

import hashlib
from dataclasses import dataclass, field

REGISTRY = "registry.example"
REINDEX_LOCK = "lock:nightly-reindex"

Resources = dict[str, dict[str, str]]


def resources(
    cpu_request: str = "50m", cpu_limit: str | None = "500m", memory_limit: str = "256Mi"
) -> Resources:
    limits = {"memory": memory_limit} | ({"cpu": cpu_limit} if cpu_limit else {})
    return {"requests": {"cpu": cpu_request, "memory": "32Mi"}, "limits": limits}


@dataclass(frozen=True)
class App:
    namespace: str
    name: str
    replicas: int
    releases: dict[str, str]  # the notes by version, oldest first
    resources: Resources = field(default_factory=resources)
    annotations: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)  # further variables, in a ConfigMap of its own
    fault: str | None = None  # the reason of the warning that its pods end up with
    released: bool = True  # whether the company's CI reports it to the release store

    @property
    def version(self) -> str:
        return list(self.releases)[-1]

    def image(self, version: str) -> str:
        return f"{REGISTRY}/{self.name}:{version}"

    def digest(self, version: str) -> str:
        return hashlib.sha256(f"{self.namespace}/{self.name}:{version}".encode()).hexdigest()


APPS = (
    App("hotels", "search-api", 3, {"7.0.0": "Rank by distance", "7.1.0": "Filter by free cancellation"}),
    App(
        "hotels",
        "booking-api",
        2,
        {"2.8.3": "Fix rounding of city tax", "2.9.0": "Group bookings", "2.9.1": "Retry supplier timeouts"},
    ),
    App("hotels", "pricing-worker", 2, {"1.4.0": "Weekend rates"}),
    App(
        "hotels",
        "image-resizer",
        1,
        {"0.9.2": "Keep decoded originals in memory"},
        resources=resources(memory_limit="64Mi"),
        fault="BackOff",
    ),
    App("flights", "search-api", 2, {"3.2.0": "Multi-city search"}),
    App(
        "flights",
        "checkin",
        2,
        {"2.3.1": "Fix passport expiry check", "2.4.0": "Wallet passes"},
        fault="Failed",
    ),
    App("flights", "fare-cache-warmer", 1, {"1.0.5": "Warm the busiest routes first"}),
    App(
        "flights",
        "seat-map",
        2,
        {"1.1.0": "Exit-row rules", "1.2.0": "Wide-body layouts"},
        annotations={"argocd.argoproj.io/tracking-id": "seat-map:apps/Deployment:flights/seat-map"},
    ),
    App(
        "payments",
        "checkout",
        4,
        {"4.1.0": "Saved cards", "4.2.0": "Pay in instalments", "4.2.1": "Fix currency on receipts"},
    ),
    App(
        "payments",
        "refund-worker",
        1,
        {"1.12.0": "Partial refunds"},
        variables={"DB_POOL": "10", "LOG_LEVEL": "info"},
        config={"BATCH_SIZE": "50"},
    ),
    App(
        "payments",
        "ledger",
        1,
        {"5.0.0": "Reconcile in parallel"},
        resources=resources(cpu_request="999", cpu_limit=None),
        fault="FailedScheduling",
    ),
    App("kube-system", "coredns", 2, {"1.12.1": ""}, released=False),
)
