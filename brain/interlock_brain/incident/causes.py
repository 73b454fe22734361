"""From the evidence about one object to the cause of its trouble. Pure: one function for each cause."""

import math
import re
from collections.abc import Callable, Iterator
from typing import get_args

from interlock_brain.incident import fixes
from interlock_brain.incident.evidence import WORKLOADS, Case, complaints
from interlock_brain.quantities import quantity
from interlock_brain.state import Finding, Handoff, Subject
from interlock_contracts.actions.kubernetes import (
    DRAIN,
    RESUME_JOB,
    SCALE,
    SET_RESOURCES,
    UNCORDON,
    Container,
    ContainerState,
    Description,
    Kind,
)
from interlock_contracts.markdown import code, listed

Findings = Iterator[Finding]

_PULL = ("ImagePullBackOff", "ErrImagePull", "InvalidImageName", "ErrImageNeverPull")
_MISSING = re.compile(r'(configmap|secret) "([^"]+)" not found', re.I)
_MISSING_KEY = re.compile(r"couldn't find key (\S+) in (ConfigMap|Secret) (\S+)")
_KINDS = {"configmap": "ConfigMap", "secret": "Secret"}


def _stuck(seen: Description) -> list[ContainerState]:
    """One state for each container that is not ready."""
    states = [state for pod in reversed(seen.pods) if not pod.healthy for state in pod.containers]
    return list({s.name: s for s in states if not s.ready and s.reason != "Completed"}.values())


def _spec(seen: Description, state: ContainerState) -> Container:
    return next((c for c in seen.containers if c.name == state.name), Container(name=state.name, image=""))


def _warnings(case: Case, seen: Description, *reasons: str) -> list[str]:
    """Not those of pods that have gone or recovered: events outlive their trouble."""
    ailing = {pod.name for pod in seen.pods if not pod.healthy}
    current = [e for e in case.events.events if e.kind != "Pod" or e.name in ailing]
    return list(dict.fromkeys(e.message for e in current if e.type == "Warning" and e.reason in reasons))


def _releases(case: Case) -> tuple[Handoff, ...]:
    has_releases = case.workload.kind in WORKLOADS and case.workload.kind != "Rollout"
    return (Handoff("release", case.workload),) if has_releases else ()


def _out_of_memory(case: Case, seen: Description) -> Findings:
    for state in _stuck(seen):
        if "OOMKilled" in (state.reason, state.last_reason):
            limit = _spec(seen, state).limits.get("memory")
            says = f"Container {code(state.name)} runs out of memory and is killed (`OOMKilled`)"
            fix = "Give it a memory request that matches its use, so that it gets a node with room."
            offer = []
            if size := quantity(limit or ""):
                says += f" at its memory limit of {code(limit)}"
                twice = f"{math.ceil(size / 2**19)}Mi"
                words = f"set the memory limit of {{}} to {twice}"
                more = fixes.on_workload(case, SET_RESOURCES, words, state.name, memory_limit=twice)
                fix, offer = f"Raise the limit; twice as much is a first guess: {more.request}", [more.task]
            facts = f"status {state.reason}, exit code {state.exit_code}, {state.restarts} restarts"
            last = case.log.lines[-2:] if case.log else []
            yield Finding(case.subject, f"{says}.", evidence=(facts, *last), fix=fix, offer=(*offer,))


def _image_pull(case: Case, seen: Description) -> Findings:
    for state in _stuck(seen):
        if state.reason in _PULL:
            told = [message for message in _warnings(case, seen, "Failed") if "pull" in message.lower()]
            image = _spec(seen, state).image
            refused = any(re.search("unauthorized|denied|forbidden", message, re.I) for message in told)
            yield Finding(
                case.subject,
                f"The image{f' {code(image)}' if image else ''} cannot be pulled ({code(state.reason)}).",
                evidence=tuple(told[:2] or filter(None, [state.message])),
                fix="Check the pull secret: the registry refuses." if refused else "Publish that image.",
                handoffs=_releases(case),
            )


def _missing_configuration(case: Case, seen: Description) -> Findings:
    for message in [
        *(s.message or "" for s in _stuck(seen)),
        *_warnings(case, seen, "Failed", "FailedMount"),
    ]:
        if match := _MISSING.search(message):
            lacks = f"the {_KINDS[match[1].lower()]} {code(match[2])}"
        elif match := _MISSING_KEY.search(message):
            lacks = f"the key {code(match[1])} of the {match[2]} {code(match[3])}"
        else:
            continue
        yield Finding(
            case.subject,
            f"Its pods cannot start, because {lacks} is missing.",
            evidence=(message,),
            fix=f"Have a person create {lacks}, or take away the reference to it.",
        )


def _unbound_claim(case: Case, seen: Description) -> Findings:
    claims = [r for r in [seen.row, *seen.related] if r.kind == "PersistentVolumeClaim" and not r.healthy]
    told = [message for message in _scheduling(case, seen) if "persistentvolumeclaim" in message.lower()]
    if claims or told:
        which = f" {listed(claim.name for claim in claims)}" if claims else ""
        missing = not claims and "not found" in told[0]
        yield Finding(
            case.subject,
            f"The PersistentVolumeClaim{which} {'does not exist' if missing else 'is not bound'}.",
            evidence=(*told[:1], *_warnings(case, seen, "ProvisioningFailed", "FailedBinding")[:2]),
            fix="Have a person check the claim, its storage class and the provisioner.",
        )


def _scheduling(case: Case, seen: Description) -> list[str]:
    conditions = [c for pod in seen.pods if not pod.node for c in pod.conditions if c.type == "PodScheduled"]
    told = [c.message for c in conditions if c.status == "False" and c.message]
    waiting = any(not pod.node for pod in seen.pods)
    return told or (_warnings(case, seen, "FailedScheduling") if waiting else [])


def _unschedulable(case: Case, seen: Description) -> Findings:
    for message in _scheduling(case, seen)[:1]:
        if "persistentvolumeclaim" in message.lower():
            return
        says, offer = "no node fits them", []
        fix = "Have a person check its node selector, affinity and tolerations against the nodes."
        if short := re.search(r"Insufficient ([\w./-]*\w)", message):
            resource = short[1]
            wanted = [c.requests[resource] for c in seen.containers if resource in c.requests]
            says = f"no node has enough free {code(resource)}"
            says += f" for its request of {listed(wanted)}" if wanted else ""
            greedy = max(
                seen.containers, key=lambda c: quantity(c.requests.get(resource, "")) or 0, default=None
            )
            words = f"set the {resource} request of {{}} to AMOUNT"
            lower = fixes.on_workload(case, SET_RESOURCES, words, greedy.name if greedy else "").request
            fix = "Add a node" + (
                f", or lower the request: {lower}" if resource in ("cpu", "memory") else "."
            )
        elif cordoned := [node.name for node in case.bad_nodes if "SchedulingDisabled" in node.status]:
            uncordon = fixes.on_node(case, UNCORDON, cordoned[0])
            fix, offer = f"If its maintenance is over: {uncordon.request}", [uncordon.task]
        says = f"Its pods stay `Pending`: {says}."
        yield Finding(case.subject, says, evidence=(message,), fix=fix, offer=(*offer,))


def _quota(case: Case, seen: Description) -> Findings:
    fix = "Have a person raise the quota, or scale down something else in the namespace."
    if seen.row.kind == "ResourceQuota":
        usage = tuple(
            f"{heading}: {value}" for heading, value in seen.row.columns.items() if heading != "AGE"
        )
        yield Finding(case.subject, "The quota is used up.", evidence=usage, fix=fix)
    failures = [c.message for c in seen.conditions if c.type == "ReplicaFailure" and c.message]
    short = seen.replicas is None or seen.total_pods < seen.replicas
    for message in (failures or (_warnings(case, seen, "FailedCreate") if short else []))[:1]:
        if quota := re.search(r"(?:exceeded|failed) quota: ([\w.-]*\w)", message):
            says = f"The ResourceQuota {code(quota[1])} lets no more of its pods be created."
            yield Finding(case.subject, says, evidence=(message,), fix=fix)
        else:
            yield Finding(case.subject, "The API server refuses to create its pods.", evidence=(message,))


def _node_not_ready(case: Case, seen: Description) -> Findings:
    hosts = {pod.node for pod in seen.pods}  # a lost node's pods still look ready for a while
    nodes = [seen.row] if seen.row.kind == "Node" else [n for n in case.bad_nodes if n.name in hosts]
    for node in nodes:
        told = [f"{c.type}={c.status}: {c.message or c.reason}" for c in seen.conditions if node is seen.row]
        if node.healthy and node.status == "Ready":
            continue
        if node.status == "Ready,SchedulingDisabled":
            if node is seen.row:
                uncordon = fixes.on_node(case, UNCORDON, node.name)
                says, fix = "The node is cordoned, so it takes no new pods.", uncordon.request
                yield Finding(
                    case.subject, says, fix=f"If its maintenance is over: {fix}", offer=(uncordon.task,)
                )
            continue
        drain = fixes.on_node(case, DRAIN, node.name)
        yield Finding(
            case.subject,
            f"{'The' if node is seen.row else 'Its'} node {code(node.name)} is "
            f"{'not ready' if 'NotReady' in node.status else 'in trouble'} ({code(node.status)}).",
            evidence=tuple(told),
            fix=f"Have a person look at the machine, and move its pods away: {drain.request}",
            offer=(drain.task,),
        )


def _failing_probe(case: Case, seen: Description) -> Findings:
    for message in _warnings(case, seen, "Unhealthy"):
        if probe := re.match(r"(Readiness|Liveness|Startup) probe", message):
            kind = probe[1].lower()
            effect = "its pods get no traffic" if kind == "readiness" else "the kubelet restarts it"
            specs = [f"{k}: {v}" for c in seen.containers for k, v in c.probes.items() if kind in k.lower()]
            yield Finding(
                case.subject,
                f"Its {kind} probe fails, so {effect}.",
                evidence=(message, *specs, *complaints(case.log)),
                fix="Have its owners check what the probe calls, and the probe's path, port and timing.",
                handoffs=_releases(case),
            )


def _crash(case: Case, seen: Description) -> Findings:
    for state in _stuck(seen):
        ended = state.exit_code or state.reason in ("CrashLoopBackOff", "Error", "RunContainerError")
        if ended and "OOMKilled" not in (state.reason, state.last_reason):
            exits = f"exits with code {code(state.exit_code)}" if state.exit_code is not None else "exits"
            says = f"Container {code(state.name)} {exits} ({code(state.reason or state.last_reason)})."
            if seen.row.kind in ("CronJob", "Job"):
                says = f"Its last run failed. {says}"
            lines = complaints(case.log) or (case.log.lines[-3:] if case.log else [])
            evidence = tuple(lines or filter(None, [state.message]))
            yield Finding(case.subject, says, evidence=evidence, handoffs=_releases(case))


def _no_endpoints(case: Case, seen: Description) -> Findings:
    if any(not pod.healthy for pod in seen.pods):
        return  # then the pods are the cause
    rows = [seen.row, *seen.related, *(row for row in case.bad_services if row.name == seen.row.name)]
    for service in (row for row in rows if row.kind == "Service" and not row.healthy):
        if seen.replicas != 0 and (seen.pods or service is seen.row):
            selector = service.columns.get("SELECTOR")
            why = f": no ready pod matches its selector {code(selector)}" if selector else ""
            yield Finding(
                case.subject,
                f"The Service {code(service.name)} has no endpoints{why}.",
                fix="Have a person compare the Service's selector and ports with the pods' labels and ports.",
            )


def _switched_off(case: Case, seen: Description) -> Findings:
    is_scalable = seen.row.kind in ("Deployment", "StatefulSet", "Rollout")
    if seen.replicas == 0 and is_scalable and seen.row.status != "RolloutTemplate":
        scale = fixes.on_workload(case, SCALE, "scale {} to 1", replicas=1)
        yield Finding(case.subject, "It is scaled to zero.", fix=scale.request, offer=(scale.task,))
    if seen.row.kind == "CronJob" and seen.row.columns.get("SUSPEND", "").lower() == "true":
        resume = fixes.on_workload(case, RESUME_JOB, "resume the cronjob {}")
        yield Finding(case.subject, "It is suspended.", fix=resume.request, offer=(resume.task,))


def _own_report(case: Case, seen: Description) -> Findings:
    """What the controller of an Argo Rollout or of another custom kind says is wrong."""
    row, phase, reason = seen.row, seen.details.get("phase"), seen.details.get("reason")
    if row.kind == "Rollout" and phase in ("Degraded", "Paused"):
        step = f" at step {code(row.columns['STEP'])}" if "STEP" in row.columns else ""
        verb = "promote" if phase == "Paused" else "retry rollout"
        command = code(f"kubectl argo rollouts {verb} {row.name} -n {row.namespace}")
        # A canary pauses by design, so that is no cause of errors.
        yield Finding(
            case.subject,
            f"Its update is {code(phase)}{step}{f': {code(reason)}' if reason else ''}.",
            cause=phase == "Degraded",
            fix=f"If the new version is good, have its owners go on: {command}",
        )
    faults = [c for c in seen.conditions if c.status == "False" and c.message]
    if row.kind not in get_args(Kind) and faults:
        yield Finding(case.subject, f"Its controller says: {code(faults[0].message)}")


Cause = Callable[[Case, Description], Findings]
_OF_THE_UNHEALTHY: tuple[Cause, ...] = (
    _out_of_memory,
    _image_pull,
    _missing_configuration,
    _unbound_claim,
    _unschedulable,
    _quota,
    _failing_probe,
    _crash,
    _own_report,
)
_OF_ANY: tuple[Cause, ...] = (_node_not_ready, _no_endpoints, _switched_off)


def _leads(case: Case, seen: Description) -> Findings:
    """What its log complains of may be the real cause: a Redis key, or another workload."""
    lines = complaints(case.log)
    if not lines:
        return

    def said(name: str) -> bool:
        return any(re.search(rf"(?<![\w:-]){re.escape(name)}(?![\w-]|:[^\s\d])", line) for line in lines)

    named, own = case.named_in_log, (seen.row.name, seen.row.owner)
    keys = [Subject(k.key, cluster=k.instance) for k in named.keys if said(k.key)]
    others = [
        Subject(o.name, o.namespace, o.kind, o.cluster)
        for o in named.objects
        if o.kind in WORKLOADS and o.cluster == seen.cluster and o.name not in own and said(o.name)
    ]
    handoffs = (*(Handoff("redis", key) for key in keys[:3]), *(Handoff("k8s", o) for o in others[:3]))
    yield Finding(
        case.subject, "Its log has complaints.", cause=False, evidence=tuple(lines), handoffs=handoffs
    )


def findings(case: Case) -> list[Finding]:
    if (seen := case.description) is None:
        return []
    # A CronJob keeps the pods of old failures, and a node's pods have troubles of their own.
    own_pods = [] if seen.row.kind in ("CronJob", "Node") else seen.pods
    ailing = not seen.row.healthy or not all(pod.healthy for pod in own_pods)
    causes = (*_OF_ANY, *_OF_THE_UNHEALTHY) if ailing and seen.row.kind != "Node" else _OF_ANY
    found = [finding for cause in causes for finding in cause(case, seen)]
    if not found:
        says = "I could not find the cause." if ailing else "I find no fault in its state."
        found.append(Finding(case.subject, says, cause=False, handoffs=_releases(case)))
    return [*found, *_leads(case, seen)]
