"""An alert only ever gets a diagnosis, whatever its text says. Its labels say of what."""

import re

from interlock_brain.reading import DIAGNOSE, SURVEY
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.prose import Line
from interlock_brain.understanding.words import OBJECTS, Hint, cut, phrase
from interlock_contracts.messages import Post

# The telling ones first: other labels may name the exporter that raised the alert.
_LABELS = """
    exported_namespace namespace deployment statefulset daemonset cronjob job_name horizontalpodautoscaler
    persistentvolumeclaim pod container
""".split()  # noqa: SIM905
_CONFIDENCE = 0.95


def frames(post: Post, names: Names) -> list[Frame]:
    """One for each alert of a group that names something live."""
    blocks = [block for block in post.body.split("\n\n")[:10] if "alertname" in block] or [post.body]
    return [frame for block in blocks if (frame := _frame(block, post.subject, names))]


def _frame(block: str, subject: str, names: Names) -> Frame | None:
    if certificate := _certificate(block, subject):
        return certificate
    rows = [*sorted(block.splitlines()[:60], key=_how_telling), subject]
    words = [word for row in rows for word in names.mark(cut(Line(row.rpartition(" = ")[2][:500])))]
    live = {found.name: found for found in names.inventory.objects}
    spaces = {
        found.namespace or found.name
        for found in live.values()
        if found.namespace or found.kind == "Namespace"
    }
    namespace = next((word.lower for word in words if word.lower in spaces), None)
    targets = [
        word
        for word in words
        if word.lower != namespace
        and (
            word.hint is Hint.POD
            or (word.lower in live and (word.hint in OBJECTS or word.lower not in spaces))
        )
    ]
    if not targets:
        return (
            Frame(SURVEY, [*phrase(subject)], _CONFIDENCE, given={"namespace": namespace})
            if namespace
            else None
        )
    marks = [Mark(Role.TARGET, targets[:1])]
    near = [word.text for word in words if word.hint is Hint.PLACE]
    return Frame(DIAGNOSE, [*phrase(subject)], _CONFIDENCE, marks, near=[*filter(None, [namespace]), *near])


def _certificate(block: str, subject: str) -> Frame | None:
    """cert-manager's metrics have the Certificate in the label `name`."""
    labels = dict(re.findall(r"(?m)^[- ]*(\w+) = `?([\w.-]+)", block))
    namespace = labels.get("exported_namespace") or labels.get("namespace")
    if not (labels.get("alertname", "").startswith("Cert") and "name" in labels and namespace):
        return None
    marks, given = (
        [Mark(Role.TARGET, phrase(labels["name"]))],
        {"kind": "Certificate", "namespace": namespace},
    )
    return Frame(DIAGNOSE, [*phrase(subject)], _CONFIDENCE, marks, dict(given), parsed=True)


def _how_telling(label: str) -> int:
    name = label.partition("=")[0].strip(" -")
    return _LABELS.index(name) if name in _LABELS else len(_LABELS)
