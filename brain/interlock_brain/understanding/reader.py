"""Reads one turn: an alert, a new ticket, or a later message in the light of its thread."""

from collections.abc import Callable
from functools import partial
from uuid import uuid4

from interlock_brain.reading import REMEMBERED_POSTS, Memory, Reading, Task
from interlock_brain.understanding import overtaking, sequence, sets
from interlock_brain.understanding.clock import Clock
from interlock_brain.understanding.dialog import Dialog
from interlock_brain.understanding.frames import FOLLOW_UPS, QUESTION, Kind, Tagging
from interlock_brain.understanding.interpreter import Interpreter
from interlock_brain.understanding.names import Names
from interlock_brain.understanding.pack import Scene
from interlock_brain.understanding.passage import Passage, passage_of
from interlock_brain.understanding.pastes import with_pastes_read
from interlock_brain.understanding.prose import lines
from interlock_brain.understanding.retiming import retimed, with_lost_time_doubted
from interlock_brain.understanding.timing import with_times_read
from interlock_brain.understanding.words import Hint, wordset
from interlock_contracts.actions.inventory import Inventory
from interlock_contracts.catalogue import WRITES
from interlock_contracts.messages import MAX_OVERTAKEN, Post, Turn

_FOREIGN = wordset("""
    el los las por favor que una para con puedes reinicia reiniciar le les des est pas vous pouvez peux une
    avec dans sur bitte und der das nicht ist kannst neu starten den einen auf voce nao pode della puoi sono
    het een niet graag alsjeblieft lutfen tolong prosze de la du en il se
""")
_ENGLISH = wordset("the is to you can of and it please")


# Reads what the tagger was not trained on. Its first argument gives the reading that there is without it.
Hook = Callable[[Callable[[], Reading], Tagging, Scene, Turn, Memory | None], Reading]


class Reader:
    def __init__(
        self,
        tag: Callable[[Passage], Tagging],
        interpreter: Interpreter,
        hook: Hook = lambda read, *_: read(),
    ) -> None:
        self._hook = hook
        self._tag = tag
        self.interpreter = interpreter

    def read(self, turn: Turn, inventory: Inventory, memory: Memory | None) -> Reading:
        """`memory` is that of the agent on top of the dialog stack."""
        names = Names(inventory)
        if turn.post.role == "alert":
            return self._alert(turn.post, names)
        overtaken = [post for post in turn.thread if post.role == "requester" and not post.answered]
        if len(overtaken) > MAX_OVERTAKEN:
            says = f"{len(overtaken) + 1} messages came at once. Put the request in one."
            return Reading(obstacle="unclear", understood=says, confidence=1)
        first, *later = [*overtaken, turn.post]
        reading = self._one(first, turn, names, memory)
        for before, post in zip([first, *later], later, strict=False):
            reading = self._after(reading, before, post, turn, names, memory)
        return reading

    def tag(self, post: Post, turn: Turn, names: Names) -> tuple[Tagging, Scene]:
        thread = [*turn.thread, turn.post]
        earlier = [other for other in thread[: thread.index(post)] if other.role != "interlock"]
        if post.subject in {other.subject for other in earlier}:  # a mail's answer repeats it
            post = post.model_copy(update={"subject": ""})
        before = [passage_of(other, names) for other in earlier[-REMEMBERED_POSTS:]]
        places = [word for passage in before for word in passage.words if word.hint is Hint.PLACE]
        scene = Scene(passage_of(post, names, is_reply=bool(earlier)), names, places)
        tagging = sets.as_a_request(self._tag(scene.passage), self.interpreter.labels)
        return with_pastes_read(tagging, scene.passage, self.interpreter.labels), scene

    def _one(self, post: Post, turn: Turn, names: Names, memory: Memory | None) -> Reading:
        tagging, scene = self.tag(post, turn, names)
        if _is_foreign(scene.passage):
            return Reading(obstacle="language", confidence=0.9)
        read = partial(self._as_tagged, post, tagging, scene, turn, memory)
        return self._hook(read, tagging, scene, turn, memory)

    def _as_tagged(
        self, post: Post, tagging: Tagging, scene: Scene, turn: Turn, memory: Memory | None
    ) -> Reading:
        clock = Clock.of(post, turn)
        if scene.passage.is_reply and (about_a_time := retimed(scene.passage, turn, memory, clock)):
            return about_a_time
        tagging, scene = with_times_read(tagging, scene, clock)
        if not scene.passage.is_reply:
            reading = self.interpreter.read(tagging, scene)
            return (
                self._forwarded_question(post, scene.names) if _asks_nothing_itself(tagging) else None
            ) or reading
        return with_lost_time_doubted(Dialog(tagging, scene, turn, memory, self.interpreter).read(), turn)

    def _forwarded_question(self, post: Post, names: Names) -> Reading | None:
        """For "can you answer this?". Somebody else's words may ask for a read, and never for a write."""
        questions = [line.text for line in lines(post) if line.voice == "quoted" and "?" in line.text]
        scene = Scene(passage_of(Post(id=post.id, body="\n".join(questions[:5])), names), names)
        reading = self.interpreter.read(self._tag(scene.passage), scene)
        is_a_read = all(task.intent not in WRITES and not task.gap for task in reading.tasks)
        return reading if reading.tasks and is_a_read and not reading.obstacle else None

    def _after(
        self, unsent: Reading, before: Post, post: Post, turn: Turn, names: Names, memory: Memory | None
    ) -> Reading:
        """Reads a post as if the request that it overtook were waiting."""
        steps = {uuid4(): task for task in unsent.tasks}
        memory = Memory(tasks=unsent.tasks, posts=[before.id]) if steps else memory
        later = self._one(post, overtaking.as_if_waiting(turn, steps, before), names, memory)
        if not (later.tasks or self.interpreter.second_reader.is_all_courtesy(passage_of(post, names))):
            later = later.model_copy(update={"review": ["Another message came before I had read this."]})
        return overtaking.merged(unsent, steps, later, before, turn)

    def _alert(self, post: Post, names: Names) -> Reading:
        scene = Scene(Passage([], [], whole=True, is_reply=False), names)
        tasks: list[Task] = []
        for frame in (frame for pack in self.interpreter.labels.packs for frame in pack.alert(post, names)):
            for task in self.interpreter.labels.tasks(frame, scene):
                sequence.add(tasks, task, corrects=False)
        return Reading(tasks=tasks, confidence=0.95) if tasks else Reading(obstacle="unclear", confidence=0.5)


def _asks_nothing_itself(tagging: Tagging) -> bool:
    """True if the post's own words, at most, point at something else."""
    return not any(
        frame.marks or frame.label not in (QUESTION, *FOLLOW_UPS) for frame in tagging.frames
    ) and tagging.kind in (Kind.QUESTION, Kind.REPLY)


def _is_foreign(passage: Passage) -> bool:
    words = [word.lower for word in passage.words if word.hint is Hint.NONE and not word.is_mark]
    letters = [letter for word in words for letter in word if letter.isalpha()]
    other_script = sum(letter > "\u024f" for letter in letters)
    foreign, english = (sum(word in known for word in words) for known in (_FOREIGN, _ENGLISH))
    return other_script > len(letters) / 5 or (foreign > 1 and foreign > max(english, len(words) / 8))
