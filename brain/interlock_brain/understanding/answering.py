"""Reads a message as the answer to the question that is open."""

from dataclasses import replace
from itertools import pairwise

from interlock_brain.reading import Gap, Memory, Task
from interlock_brain.understanding import recall
from interlock_brain.understanding.binding import bound
from interlock_brain.understanding.frames import Frame, Mark, Role
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.places import ENVIRONMENT, EVERYWHERE, PLACE_ARGUMENTS
from interlock_brain.understanding.words import TARGETS, Hint, Word, phrase, singular, squashed, wordset
from interlock_contracts.actions.base import TARGET_ARGUMENTS

_AROUND = wordset("the one in on it is it's its please pls thanks namespace cluster container use to")
_YES = wordset("yes yep yeah yup y ok okay sure correct right")
_ORDINALS = {"first": 0, "former": 0, "second": 1, "third": 2, "latter": -1, "last": -1}
_ROLES = {"container": Role.CONTAINER} | dict.fromkeys((*PLACE_ARGUMENTS, ENVIRONMENT), Role.PLACE)
_ROLES |= dict.fromkeys(TARGET_ARGUMENTS, Role.TARGET)
_HINTS = {Role.PLACE: {Hint.PLACE}, Role.TARGET: TARGETS, Role.CONTAINER: {Hint.CONTAINER}}


def bare(scene: Scene) -> list[Word]:
    """The words of an answer, without the politeness and the small words around them."""
    return [word for word in scene.passage.words if not word.is_mark and word.lower not in _AROUND]


def is_word_for_word(gap: Gap, scene: Scene) -> bool:
    """True if the answer is one choice or one value, and nothing else."""
    words = bare(scene)
    said = squashed("".join(word.text for word in words))
    if any(word.text == "?" for word in scene.passage.words):
        return False
    return said in map(squashed, gap.choices) or (len(words) == 1 and _is_what_was_asked(words[0], gap))


def _is_what_was_asked(word: Word, gap: Gap) -> bool:
    """`INC-42`, `#4711` and `+1` are no values."""
    if gap.argument in _ROLES:
        return word.hint in _HINTS[_ROLES[gap.argument]]
    hints = (Hint.NUMBER, Hint.VERSION if gap.argument in ("tag", "version") else Hint.MEASURE)
    return word.hint in hints and word.text[0] != "+" and word.line.text[: word.start][-1:] != "#"


def chosen(gap: Gap, marks: list[Mark], scene: Scene) -> list[str]:
    words = bare(scene)
    ruled_out = {word for mark in marks if mark.role is Role.OLD for word in mark.words}
    ruled_out |= {word for before, word in pairwise(words) if before.lower == "not"}

    def named(among: list[Word]) -> list[str]:
        said = {singular(squashed(word.text)) for word in among} | {squashed("".join(w.text for w in among))}
        return [choice for choice in gap.choices if {squashed(choice), singular(squashed(choice))} & said]

    lower = {word.lower for word in words}
    rest = [choice for choice in gap.choices if choice not in named([*ruled_out])]
    places = [_ORDINALS[word] for word in lower if _ORDINALS.get(word, len(rest)) < len(rest)]
    if picked := named([word for word in words if word not in ruled_out]):
        return picked
    if lower & EVERYWHERE or (len(rest) == 1 and (ruled_out or lower & _YES)):
        return rest
    return [rest[place] for place in places[:1] if rest]


def answered(memory: Memory, marks: list[Mark], scene: Scene, labels: Labels) -> list[Task]:
    """The remembered tasks, with the answer in each that had this question."""
    gap = memory.question
    assert gap
    choices = chosen(gap, marks, scene)
    role = _ROLES.get(gap.argument, Role.VALUE)
    only_rules_out = (
        all(mark.role is Role.OLD for mark in marks)
        if marks
        else any(word.lower == "not" for word in bare(scene))
    )
    if only_rules_out and not choices:
        return memory.tasks
    if choices:
        marks = [mark for mark in marks if mark.role not in (role, Role.TARGET, Role.OLD)]
    elif len(marks) <= 1 and role is not Role.VALUE and 0 < len(bare(scene)) <= 3:
        # Alone, a name may be tagged as anything.
        marks = [Mark(role, marks[0].words if marks else bare(scene))]
    elif not marks and bare(scene):
        marks = [Mark(role, bare(scene))]
    tasks = []
    for task in memory.tasks:
        if task.gap != gap:
            tasks.append(task)
            continue
        frame = recall.changed(recall.frame_of(task, scene), marks, scene)
        for each in [_with_choice(frame, gap.argument, choice, scene) for choice in choices] or [frame]:
            tasks += [recall.like(task, made) for made in _tasks(each, gap, scene, labels)]
    return bound(tasks, [], scene.inventory)


def _with_choice(frame: Frame, argument: str, choice: str, scene: Scene) -> Frame:
    if argument in TARGET_ARGUMENTS:
        others = [mark for mark in frame.marks if mark.role is not Role.TARGET]
        return replace(frame, marks=[*others, Mark(Role.TARGET, phrase(choice))])
    if argument in (*PLACE_ARGUMENTS, "container", "kind"):
        return replace(frame, given=frame.given | {argument: choice})
    return recall.changed(frame, [Mark(_ROLES.get(argument, Role.VALUE), phrase(choice))], scene)


def _tasks(frame: Frame, gap: Gap, scene: Scene, labels: Labels) -> list[Task]:
    made = labels.tasks(frame, scene)
    if gap.argument in frame.given and any(task.gap and task.gap.argument == gap.argument for task in made):
        # The requester has chosen a place other than the one that they named first.
        return labels.tasks(replace(frame, marks=[m for m in frame.marks if m.role is not Role.PLACE]), scene)
    return made
