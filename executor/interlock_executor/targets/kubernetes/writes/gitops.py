"""What Argo CD or Flux will do about a change, read from the settings of the object that tracks it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from interlock_contracts.markdown import code
from interlock_executor.domain.assessment import Owner
from interlock_executor.domain.errors import Refused
from interlock_executor.targets.kubernetes.client import Cluster
from interlock_executor.targets.kubernetes.kinds import GITOPS, Object
from interlock_executor.targets.kubernetes.managers import INSTANCE, TITLES, Manager, marks_of
from interlock_executor.targets.kubernetes.writes.base import annotations, title

_HELM, _KUSTOMIZE = "helm.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"


class Tracked:
    """An object that may be deployed from Git, and the patch that is meant for it."""

    def __init__(self, cluster: Cluster, obj: Object, patch: Object) -> None:
        self._cluster, self._obj, self._patch, self._marks = cluster, obj, patch, marks_of(obj)

    async def owners(self) -> list[Owner]:
        found = await self._argo_cd()
        for group, kind in (_HELM, "HelmRelease"), (_KUSTOMIZE, "Kustomization"):
            if self._marks.get(f"{group}/name"):
                found.append(await self._flux(group, kind))
        return found

    async def _argo_cd(self) -> list[Owner]:
        marks, metadata = self._marks, self._obj["metadata"]
        own_mark = marks.get("argocd.argoproj.io/tracking-id") or marks.get("argocd.argoproj.io/instance")
        if not (name := (own_mark or metadata.get("labels", {}).get(INSTANCE, "")).partition(":")[0]):
            return []
        # Helm sets the label too, so it proves nothing unless Argo CD has written to the object.
        writers = (entry.get("manager", "") for entry in metadata.get("managedFields", []))
        certain = bool(own_mark) or any(writer.startswith("argocd") for writer in writers)
        source = f"the Application {code(name)}"
        namespace, _, short = name.rpartition("_")  # one outside Argo CD's own namespace has that prefix
        try:
            apps = await self._cluster.custom(GITOPS["Application"], namespace or None, short)
        except Refused:
            if certain or "meta.helm.sh/release-name" not in marks:
                return [self._unreadable("argocd", source)]
            advice = (
                f"Helm installed {title(self._obj)}. Argo CD may track it too and put it back: Interlock "
                f"may not look for {source}. An admin can apply what `interlock rbac` prints."
            )
            return [Owner(controller="argocd", advice=advice, reverts=False)]
        if certain and not apps:
            return [self._unreadable("argocd", source)]
        return [
            self._owner("argocd", source, self._why_argo_cd_waits(app), "the next sync")
            for app in apps
            if certain or self._may_hold(app)
        ]

    def _is_named_by(self, selector: Object) -> bool:
        own = self._obj["metadata"] | {"kind": self._obj["kind"]}
        return all(
            selector.get(key) in (None, "", "*", own.get(key)) for key in ("kind", "namespace", "name")
        )

    def _may_hold(self, app: Object) -> bool:
        resources = app.get("status", {}).get("resources")
        return not resources or any(map(self._is_named_by, resources))

    def _why_argo_cd_waits(self, app: Object) -> str | None:
        spec = app.get("spec", {})
        automated = (spec.get("syncPolicy") or {}).get("automated") or {}
        if not automated.get("selfHeal") or automated.get("enabled") is False:
            return "self-heal is off"
        if annotations(app).get("argocd.argoproj.io/skip-reconcile") == "true":
            return "it is not being reconciled"
        rules = [rule for rule in spec.get("ignoreDifferences", []) if self._is_named_by(rule)]
        ignored = [pointer for rule in rules for pointer in rule.get("jsonPointers", [])]
        ignored += [path.replace(".", "/") for rule in rules for path in rule.get("jqPathExpressions", [])]
        return "it ignores differences in this field" if self._covered(ignored) else None

    async def _flux(self, group: str, kind: str) -> Owner:
        marks = self._marks
        name, namespace = marks[f"{group}/name"], marks.get(f"{group}/namespace")
        source = f"the {kind} {code(name)}"
        until = "the next upgrade of the release" if group == _HELM else "Flux next applies it"
        if group == _HELM and marks.get(f"{_HELM}/driftDetection") == "disabled":
            return self._owner("flux", source, "drift detection is off for this object", until)
        if group == _KUSTOMIZE and (
            marks.get(f"{_KUSTOMIZE}/reconcile") == "disabled"
            or marks.get(f"{_KUSTOMIZE}/ssa", "").lower() in ("ignore", "ifnotpresent")
        ):
            return self._owner("flux", source, "this object is not being reconciled", until)
        try:
            found = await self._cluster.custom(
                GITOPS[kind], namespace or self._obj["metadata"]["namespace"], name
            )
        except Refused:
            found = []
        if not found:
            return self._unreadable("flux", source)
        return self._owner("flux", source, self._why_flux_waits(group, found[0].get("spec", {})), until)

    def _why_flux_waits(self, group: str, spec: Object) -> str | None:
        if spec.get("suspend"):
            return "it is suspended"
        drift = spec.get("driftDetection", {})
        if group == _HELM and drift.get("mode") != "enabled":
            return (
                "its drift detection only warns" if drift.get("mode") == "warn" else "drift detection is off"
            )
        ignored = [
            path
            for rule in drift.get("ignore", [])
            if self._is_named_by(target := rule.get("target", {}))
            and not target.keys() & {"labelSelector", "annotationSelector"}
            for path in rule["paths"]
        ]
        return "its drift detection ignores this field" if self._covered(ignored) else None

    def _covered(self, pointers: Iterable[str]) -> bool:
        prefixes = tuple(f"{pointer}/" for pointer in pointers)
        return all(f"{field}/".startswith(prefixes) for field in _pointers(self._patch, self._obj, ""))

    def _owner(self, tool: Manager, source: str, why_it_waits: str | None, until: str) -> Owner:
        manages = f"{TITLES[tool]} manages {title(self._obj)} through {source}"
        if why_it_waits is None:
            return Owner(controller=tool, advice=f"{manages}, and would put it back. {self._instead}")
        advice = (
            f"{manages}, but {why_it_waits}. So the change stays until {until}. To keep it, commit this "
            f"patch to its manifest: {code(json.dumps(self._patch))}"
        )
        return Owner(controller=tool, advice=advice, reverts=False)

    def _unreadable(self, tool: Manager, source: str) -> Owner:
        advice = (
            f"{TITLES[tool]} may put {title(self._obj)} back: its marks name {source}, whose settings "
            f"Interlock cannot read in this cluster. {self._instead}"
        )
        return Owner(controller=tool, advice=advice)

    @property
    def _instead(self) -> str:
        return f"Commit this patch to its manifest instead: {code(json.dumps(self._patch))}"


def _pointers(patch: Any, live: Any, path: str) -> Iterator[str]:
    """A JSON pointer for each field that a strategic merge patch sets. Its lists are merged by name."""
    if isinstance(patch, dict):
        for key, value in patch.items():
            yield from _pointers(value, (live or {}).get(key), f"{path}/{key}")
    elif isinstance(patch, list):
        names = [each["name"] for each in live or []]
        for item in patch:
            if item["name"] not in names or "$patch" in item:  # Adding or removing an item changes the list.
                yield path
                continue
            index, fields = names.index(item["name"]), {key: item[key] for key in item if key != "name"}
            yield from _pointers(fields, live[index], f"{path}/{index}")
    else:
        yield path
