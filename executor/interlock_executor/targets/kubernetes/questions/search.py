"""`k8s.search`: the workloads that have a tag, an image, a label, a variable or a reference."""

import re
from collections.abc import Iterator
from typing import get_args

from interlock_contracts.actions.questions import Match, Matches, Search, SearchField
from interlock_executor.common.text import shorten
from interlock_executor.domain.redaction import why_hidden
from interlock_executor.targets.kubernetes import argo
from interlock_executor.targets.kubernetes.clusters import Clusters
from interlock_executor.targets.kubernetes.describe import annotations_of
from interlock_executor.targets.kubernetes.entries import entry_of
from interlock_executor.targets.kubernetes.images import Image
from interlock_executor.targets.kubernetes.kinds import WITH_ROLLOUTS, Object, pod_template, references
from interlock_executor.targets.kubernetes.scope import Scope

MOST = 500
_COMMIT = re.compile(r"(sha256:)?[0-9a-f]{7,64}")  # people give the start of one


async def search(clusters: Clusters, args: Search) -> Matches:
    scope, fields = Scope(clusters, args), [args.by] if args.by else get_args(SearchField)
    matches: dict[tuple[str, ...], Match] = {}
    # Pods come last, and add only the workloads whose template does not match.
    async for index, obj in scope.objects([*WITH_ROLLOUTS, "CronJob", *["Pod"] * (args.by != "name")]):
        is_pod = obj["kind"] == "Pod"
        if is_pod and obj["status"]["phase"] in ("Succeeded", "Failed"):
            continue
        obj = await argo.completed(index.cluster, obj)
        found = [shorten(each) for field in fields for each in _found(obj, field, args.text.lower())]
        if not found or index.rollout_over(entry := entry_of(obj)):
            continue
        owner = index.workload_of(entry) if is_pod else (entry.kind, entry.name)
        match = Match(
            cluster=index.cluster.name,
            namespace=obj["metadata"]["namespace"],
            kind=owner[0],
            name=owner[1],
            found=list(dict.fromkeys(found))[:5],
            only_in_pods=is_pod and owner[0] in (*WITH_ROLLOUTS, "CronJob"),
        )
        matches.setdefault((match.cluster, match.namespace, match.name, match.kind), match)
    shown = [matches[key] for key in sorted(matches)[:MOST]]
    return Matches(matches=shown, unseen=sorted(scope.unseen), cut=len(matches) > MOST)


def _found(obj: Object, field: SearchField, text: str) -> Iterator[str]:
    template = pod_template(obj)
    pod, both = template.get("spec", {}), (obj, {"metadata": template.get("metadata", {})})
    containers = [*pod.get("containers", []), *pod.get("initContainers", [])]
    match field:
        case "name" if obj["metadata"]["name"] == text:
            yield text
        case "tag" | "image":
            fits = has_tag if field == "tag" else has_image
            yield from (c["image"] for c in containers if fits(Image.parse(c.get("image", "").lower()), text))
        case "label":
            yield from _pairs([each["metadata"].get("labels") or {} for each in both], text)
        case "annotation":
            yield from _pairs([annotations_of(each) for each in both], text)
        case "variable":
            yield from (v["name"] for c in containers for v in c.get("env", []) if v["name"].lower() == text)
        case "reference":
            yield from (name for name in (*references(pod), pod.get("serviceAccountName")) if name == text)


def has_tag(image: Image, text: str) -> bool:
    """`1.2` is also `v1.2` and `1.2-alpine`, and never `1.20` or `1.2.3`."""
    if _COMMIT.fullmatch(text) and not text.isdecimal():
        return any(text in part for part in (image.tag or "", image.digest or ""))
    wanted = re.escape(re.sub(r"^v(?=\d)", "", text).strip("-"))
    return bool(re.search(rf"(^|[-_])v?{wanted}($|[-_+])", image.version))


def has_image(image: Image, text: str) -> bool:
    """By whole words of its registry and repository, and by its tag if one is given: `redis:7` is any 7."""
    wanted = Image.parse(text)
    if wanted.tag is None and wanted.digest is None and has_tag(image, text):
        return True
    if _COMMIT.fullmatch(text):
        return has_tag(image, text)
    # Docker Hub is the registry of an image that names none.
    host, slash, _ = image.repository.partition("/")
    is_from_hub = not (slash and re.search(r"[.:]|^localhost$", host))
    repository = f"docker.io/{'' if slash else 'library/'}" * is_from_hub + image.repository
    is_named = re.search(rf"(?<![a-z0-9]){re.escape(wanted.repository.strip('/'))}(?![a-z0-9])", repository)
    return bool(
        is_named
        and wanted.digest in (None, image.digest)
        and (not wanted.tag or has_tag(image, wanted.tag) or image.version.startswith(f"{wanted.tag}."))
    )


def _pairs(sets: list[dict[str, str]], text: str) -> Iterator[str]:
    """`text` is `key=value`, a key, or a value."""
    for key, value in (pair for each in sets for pair in each.items()):
        names = (key.lower(), key.lower().rpartition("/")[2])
        if text in (*names, value.lower(), *(f"{name}={value.lower()}" for name in names)):
            if not why_hidden(key, value):
                yield f"{key}={value}"
            elif text in names:  # a match by its value would give that value away
                yield key
