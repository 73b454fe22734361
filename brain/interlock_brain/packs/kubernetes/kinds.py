"""The kind of object that a question is about: a built-in one by its everyday names, or a custom one."""

from typing import NamedTuple, get_args

from interlock_brain.understanding.frames import Frame, Role
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.words import OBJECTS, Hint, Word, parts, singular, squashed, table
from interlock_contracts.actions.kubernetes import Kind
from interlock_contracts.markdown import counted

KINDS = {kind.lower(): kind for kind in get_args(Kind)} | table("""
    hpa autoscaler autoscaled autoscaling = HorizontalPodAutoscaler; pdb disruption = PodDisruptionBudget;
    pvc volume claim = PersistentVolumeClaim; pv = PersistentVolume; cron scheduled cj = CronJob;
    ds = DaemonSet; deploy workload app application = Deployment; endpoint = EndpointSlice;
    ingresse ing = Ingress; svc = Service; netpol policy = NetworkPolicy; quota = ResourceQuota;
    cm = ConfigMap; po = Pod; sts = StatefulSet; ns = Namespace; hpas = HorizontalPodAutoscaler;
    machine host = Node
""")
_LONGEST = 4  # words that may spell one kind


class Custom(NamedTuple):
    kind: str
    words: list[Word]


def built_in_kind(frame: Frame) -> str | None:
    names = {word for mark in frame.marked(Role.PLACE, Role.TARGET) for word in mark.words}
    words = [word for mark in frame.marked(Role.FIELD, Role.SET) for word in mark.words] + frame.words
    nouns = [singular(part) for word in words if word not in names for part in parts(word.text)]
    # "Stateful sets" and "persistent volumes" are one noun each.
    runs = (("".join(nouns[at : at + n]) for n in (3, 2, 1)) for at in range(len(nouns)))
    kinds = [kind for each in runs if (kind := next(filter(None, map(KINDS.get, each)), None))]
    # "Which workload has an HPA?" is answered by the HPAs, and "what is in the web namespace?" by its pods.
    telling = [kind for kind in kinds if kind in ("HorizontalPodAutoscaler", "PodDisruptionBudget")]
    kinds = [
        kind
        for kind in kinds
        if not (kind in ("Namespace", "Node") and names and not frame.has(f"{kind.lower()}s"))
    ]
    return str(frame.given.get("kind") or "") or next(iter(telling + kinds), None)


def custom_kind(frame: Frame, scene: Scene) -> Custom | None:
    """Only one that the cluster serves. A command or a model may name any, and the executor checks that."""
    if given := str(frame.given.get("kind") or ""):
        return None if singular(given.lower()) in KINDS else Custom(given, [])
    spellings = {
        word.lower(): kind for kind in scene.inventory.kinds for word in (kind, counted(2, kind).split()[1])
    }
    words = sorted(
        {*frame.words, *(w for m in frame.marked(Role.FIELD) for w in m.words)}, key=lambda w: w.at
    )
    for length in range(_LONGEST, 0, -1):
        for run in (words[at : at + length] for at in range(len(words) - length + 1)):
            kind = spellings.get(squashed("".join(word.text for word in run)))
            if kind and not (run[0].is_mark or run[-1].is_mark) and _is_meant(kind, run, frame):
                return Custom(kind, run)
    return None


def _is_meant(kind: str, run: list[Word], frame: Frame) -> bool:
    """`Order`, `Gateway` and `Application` are kinds, and more often everyday words or workloads."""
    word = run[0]
    if word.hint in OBJECTS or word.hint is Hint.PLACE:
        return False
    if not kind[1:].islower():
        return True
    if singular(word.lower) in KINDS:
        return frame.has("argo", "argocd")
    is_asked_for = word.lower != kind.lower() and any(word in mark.words for mark in frame.marked(Role.FIELD))
    is_capitalised = word.text.istitle() and word is not frame.words[0]
    is_of_no_workload = not any(w.hint in OBJECTS for w in frame.words) and any(
        w.hint is Hint.NAME for mark in frame.marked(Role.TARGET) for w in mark.words
    )
    return (is_asked_for or is_capitalised or is_of_no_workload) and built_in_kind(frame) is None
