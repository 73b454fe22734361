"""A Service's new selector, from some of its labels or from words for the pods that get the traffic."""

from typing import cast

from interlock_brain.halts import Escalation, Question
from interlock_brain.reading import Gap
from interlock_brain.understanding.names import unglued
from interlock_brain.understanding.words import parts, singular, squashed, wordset
from interlock_contracts.actions.candidates import Candidate
from interlock_contracts.markdown import code, listed
from interlock_contracts.values import JsonObject

Labels = dict[str, str]

_VAGUE = wordset(
    "the new newer other one deployment deploy pod label statefulset slot side stack version track"
)


def selector_for(
    service: Candidate, args: JsonObject, workloads: list[Candidate]
) -> tuple[Labels, list[str]]:
    """With what was assumed."""
    if "pods" in args:
        workload = _workload(str(args["pods"]), service, workloads)
        doubt = f"I took {code(args['pods'])} to mean the pods of {code(workload.name)}."
        return _only(workload, service, workloads), [doubt]
    labels = cast(dict[str, str | None], args["labels"])
    given = {key: value for key, value in labels.items() if value is not None}
    merged = {key: value for key, value in (service.selector | labels).items() if value is not None}
    if _selected(merged, workloads):
        return merged, []
    # `slot=green` alone would take in every application's green pods, so it counts only if it fits one.
    if not args.get("merges") and len(_selected(given, workloads)) == 1:
        return given, ["I took these labels to be the whole selector, since no pod has the others too."]
    return merged, ["No workload's pods have these labels."]


def _selected(selector: Labels, workloads: list[Candidate]) -> list[Candidate]:
    return [each for each in workloads if selector and selector.items() <= each.pod_labels.items()]


def _workload(words: str, service: Candidate, workloads: list[Candidate]) -> Candidate:
    said = {word for word in parts(words) if singular(word) not in _VAGUE}
    stem = {unglued(part) for part in parts(service.name)} - {"svc", "service"}

    def known_by(workload: Candidate) -> set[str]:
        own = [part for text in (workload.name, *workload.pod_labels.values()) for part in parts(text)]
        return {*own, *map(unglued, own)}

    telling = "".join(word for word in parts(words) if word in said)
    related = [each for each in workloads if stem <= known_by(each)]
    others = [each for each in related if each not in _selected(service.selector, workloads)]
    named = [each for each in workloads if squashed(each.name) in (squashed(words), telling)]
    fitting = named or [each for each in (related if said else others) if said <= known_by(each)]
    if len(fitting) == 1:
        return fitting[0]
    choices = sorted(each.name for each in fitting or others)
    offer = f"Do you mean {listed(choices, 'or')}?" if choices else "Name a workload, or give its labels."
    question = f"I cannot tell which pods {code(words)} means for {code(service.name)}. {offer}"
    raise Question(Gap(argument="pods", question=question, choices=choices))


def _only(workload: Candidate, service: Candidate, workloads: list[Candidate]) -> Labels:
    """Labels that select this workload and no other. The selector keeps its keys if it can."""
    same_keys = {key: workload.pod_labels.get(key, "") for key in service.selector}
    for labels in (same_keys, workload.selector, workload.pod_labels):
        if _selected(labels, workloads) == [workload]:
            return labels
    others = [each.name for each in _selected(workload.pod_labels, workloads) if each is not workload]
    raise Escalation(
        "unsupported", f"No label tells the pods of {code(workload.name)} from {listed(others)}."
    )
