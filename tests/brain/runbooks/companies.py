"""Invented companies with runbooks of their own, and the score of their tickets.

A file has three parts: the live names, the runbooks, and lines of `ticket => what it asks for`. That is a
runbook with its values, a runbook with `?parameter` for a question, or `-` for none.
`python -m tests.brain.runbooks.companies held-out` prints the figures; with `tuned`, also each miss.
"""

import sys
from collections import Counter
from pathlib import Path

import yaml

from interlock_brain.gate import confidence_of
from interlock_contracts.actions.inventory import Environment, Place
from interlock_contracts.environments import USUAL, usual_in
from interlock_executor.targets.runbooks.folder import Runbooks
from interlock_executor.targets.runbooks.parsing import parse
from tests.brain.understanding.worlds import World

FOLDER = Path(__file__).with_name("companies")


class Company(World):
    def __init__(self, name):
        names, runbooks, tickets = (FOLDER / f"{name}.txt").read_text().split("---\n")
        live = {sort: rest for sort, *rest in map(str.split, names.splitlines())}
        spaces = live["namespaces"]
        workloads = [{"namespace": n, "name": w, "replicas": 1} for n in spaces for w in live["workloads"]]
        super().__init__(workloads, [], live["keys"])
        # The first namespace is production, and the only Redis is its own.
        self.environments = [
            Environment(
                name=meant,
                aliases=USUAL[meant],
                places=[Place(cluster="main", namespace=space)],
                instances=["cache"] if space == spaces[0] else [],
            )
            for space in spaces
            if (meant := usual_in(space))
        ]
        of = {e.name: [e.places[0].namespace] for e in self.environments}
        for found in [*self.objects]:
            own = [name for name, held in of.items() if found.namespace in held]
            self.objects[self.objects.index(found)] = found.model_copy(update={"environments": own})
        parsed = [
            parse(yaml.safe_dump(each, sort_keys=False), {}) for each in yaml.load(runbooks, yaml.BaseLoader)
        ]
        self.runbooks = [*map(Runbooks(None, {}).with_aliases, parsed)]
        self.tickets = [line.replace("\\n", "\n").split(" => ") for line in tickets.splitlines()]

    def inventory(self, text):
        return (
            super()
            .inventory(text)
            .model_copy(update={"environments": self.environments, "runbooks": self.runbooks})
        )

    def ask(self, text, **thread):
        subject, _, body = text.rpartition(" || ")
        return self.read(body, subject, **thread)


def outcome(reading):
    """In the form of a file's lines."""
    runs = [task for task in reading.tasks if task.intent == "runbook.run"]
    if not runs or reading.obstacle or confidence_of(reading) < 0.7:
        return "-"
    [task] = runs
    if task.when:
        return "-"  # It does not run now, which is all that a line can ask for.
    values = [f"?{task.gap.argument}"] if task.gap else task.args["parameters"].values()
    return " ".join([task.args["name"], *values])


def score(half):
    counts, misses = Counter(), []
    for company in (Company(path.stem) for path in sorted(FOLDER.glob(f"{half}-*.txt"))):
        for text, wanted in company.tickets:
            reading = company.ask(text)
            got = outcome(reading)
            sort = "near misses" if wanted == "-" else "incomplete" if "?" in wanted else "requests"
            is_a_plan = got != "-" and "?" not in got
            counts[sort] += 1
            counts[f"{sort} right"] += got == wanted
            counts[f"{sort} with a needless question"] += "?" in got and got != wanted
            counts["wrong plans"] += is_a_plan and got != wanted
            counts["plain"] += is_a_plan and not reading.review
            counts["wrong plans that are plain"] += is_a_plan and got != wanted and not reading.review
            misses += [f"{text!r}: {got}, not {wanted} {reading.notes[-2:]}"] * (got != wanted)
    return counts, misses


if __name__ == "__main__":
    figures, missed = score(sys.argv[1])
    print(
        *(missed if sys.argv[1] == "tuned" else []),
        *(f"{n}: {c}" for n, c in sorted(figures.items())),
        sep="\n",
    )
