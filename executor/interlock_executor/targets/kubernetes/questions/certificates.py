"""`k8s.certificates`: what cert-manager says of each Certificate. The Secret that holds it is never read."""

import re
from datetime import UTC, datetime, timedelta

from interlock_contracts.actions.questions import Certificate, Certificates, ListCertificates
from interlock_executor.common.text import shorten
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.errors import Forbidden
from interlock_executor.targets.kubernetes.health import condition
from interlock_executor.targets.kubernetes.kinds import Object
from interlock_executor.targets.kubernetes.scope import Scope

MOST = 500
_HOSTS_SHOWN = 10


async def certificates(clusters: Clusters, args: ListCertificates) -> Certificates:
    scope, wanted = Scope(clusters, args), (args.name or "").lower()
    found = [(index.cluster.name, obj) async for index, obj in scope.objects(["Certificate"])]
    if scope.unseen:
        raise Forbidden(
            "Interlock's account may not list cert-manager's `certificates`. "
            "An admin can apply what `interlock rbac` prints."
        )
    if wanted:
        exact = [each for each in found if is_called(each[1], wanted)]
        found = exact or [each for each in found if _has_words(each[1], wanted)]
    now = datetime.now(UTC)
    shown = sorted((_certificate(*each) for each in found), key=lambda each: each.not_after or now)
    if args.days is not None:
        shown = [each for each in shown if (each.not_after or now) - now <= timedelta(min(args.days, 10**6))]
    installed = any(i.cluster.discovery.serves("Certificate") for i in clusters.indexes.among(args.cluster))
    return Certificates(certificates=shown[:MOST], installed=bool(found) or installed, cut=len(shown) > MOST)


def _hosts(obj: Object) -> list[str]:
    spec = obj.get("spec", {})
    return list(dict.fromkeys(filter(None, [*spec.get("dnsNames", []), spec.get("commonName")])))


def is_called(obj: Object, name: str) -> bool:
    """By its name, its Secret's name, or a host that it covers. A wildcard covers one label."""
    names = {obj["metadata"]["name"], obj.get("spec", {}).get("secretName"), *map(str.lower, _hosts(obj))}
    return name in names or f"*.{name.partition('.')[2]}" in names


def _has_words(obj: Object, words: str) -> bool:
    """Never for a host: the certificate of `shop.example.com` is not that of `example.com`."""
    own = re.findall(r"[a-z0-9]+", " ".join([obj["metadata"]["name"], *_hosts(obj)]).lower())
    return "." not in words and {*re.findall(r"[^\W_]+", words)} <= {*own}


def _certificate(cluster: str, obj: Object) -> Certificate:
    status = obj.get("status", {})
    # While a renewal fails, the old certificate is still Ready, and Issuing is False.
    fault = condition(obj, "Ready", "False") or condition(obj, "Issuing", "False")
    return Certificate(
        cluster=cluster,
        namespace=obj["metadata"]["namespace"],
        kind=obj["kind"],
        name=obj["metadata"]["name"],
        hosts=_hosts(obj)[:_HOSTS_SHOWN],
        issuer=obj.get("spec", {}).get("issuerRef", {}).get("name"),
        not_after=status.get("notAfter"),
        renewal_time=status.get("renewalTime"),
        trouble=shorten(fault.get("message") or fault.get("reason") or "not ready") if fault else None,
    )
