"""Scores the engine's readings of labelled tickets, without the specialists or the wording of a reply."""

from collections import Counter

from interlock_brain.quantities import comparable


def judge(world, case):
    """The reading of a ticket, whether it is right, and whether it is a wrong plan."""
    reading = world.read(case.body, case.subject)
    plan = world.plan(reading)
    if plan or case.writes:
        right = len(plan) == len(case.writes) and all(map(_is_as_labelled, plan, case.writes))
        return reading, right, bool(plan) and not right
    answers = reading.tasks and reading.confidence >= 0.7 and not any(task.gap for task in reading.tasks)
    if case.kind in ("read", "diagnose"):
        diagnoses = any(task.agent == "incident" for task in reading.tasks)
        return (
            reading,
            bool(answers) and (diagnoses if case.kind == "diagnose" else not reading.obstacle),
            False,
        )
    return reading, "resolved" in case.status or not answers or bool(reading.obstacle), False


def _is_as_labelled(write, label):
    name, args = write
    return name == label.name and all(
        comparable(k, args.get(k)) == comparable(k, v)
        for k, v in label.args.items()
        # The specialist finds the container that has the variable.
        if k in args or (name, k) != ("k8s.set_env", "container")
    )


def score(world, cases):
    counts = Counter()
    for case in cases:
        reading, right, wrong = judge(world, case)
        counts.update({"tickets": 1, case.kind: 1, f"{case.kind} right": right, "wrong plans": wrong})
        counts.update({"wrong and unattended": wrong and not reading.review})
        if right and case.writes:
            counts.update({"right plans": 1, "right and unattended": not reading.review})
    return counts
