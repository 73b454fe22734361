"""What a tagging keeps of pastes. A command is parsed; a tick box or a scrap of YAML asks for nothing."""

from interlock_brain.understanding import commands
from interlock_brain.understanding.frames import CHANGE, HOLDS, Frame, Kind, Role, Tagging
from interlock_brain.understanding.labels import Labels
from interlock_brain.understanding.passage import Passage, is_scrap
from interlock_brain.understanding.words import Hint, Phrase, Word
from interlock_contracts.catalogue import WRITES


def with_pastes_read(tagging: Tagging, passage: Passage, labels: Labels) -> Tagging:
    """The tagger says whether a command is to be run. What it does comes from parsing it."""
    tagging = _with_commands_found(tagging, passage)
    frames, loose = [], [mark for mark in tagging.marks if not _commands(mark.words[:1])]
    for frame in tagging.frames:
        if all(word.line.voice == "ticked" or is_scrap(word.line) or word.is_mark for word in frame.words):
            loose += frame.marks
        elif (pasted := _commands(frame.words)) and frame.label in labels.asking:
            frames += [parsed for word in pasted for parsed in commands.frames_of(word, labels.packs)]
            loose += [mark for mark in frame.marked(Role.PLACE, Role.EXTRA) if mark.words[0] not in pasted]
        else:
            frames.append(frame)
    asking = [frame for frame in frames if frame.label in labels.asking]
    if not asking or not all(frame.parsed for frame in asking):
        return Tagging(tagging.odds, frames, loose)
    said = {frame.label for frame in asking}
    kind = Kind.REQUEST if said & WRITES.keys() else Kind.QUESTION
    kind = Kind.CHANGE if CHANGE in said else kind
    # Only the words around a command can say that it is not for now, or is only asked about.
    held = {other: tagging.odds.get(other, 0) for other in (Kind.TALK, Kind.TIMED, Kind.QUESTION)}
    held = {other: odds for other, odds in held.items() if other is not kind}
    return Tagging({**held, kind: 1 - sum(held.values())}, frames, loose)


def _commands(words: Phrase) -> list[Word]:
    return [word for word in words if word.hint is Hint.COMMAND]


def _with_commands_found(tagging: Tagging, passage: Passage) -> Tagging:
    """Commands alone, or after "please run these", are the request, whichever words the tagger marked."""
    if not (pasted := _commands(passage.words)):
        return tagging
    others = {word.hint for word in passage.words} - {Hint.COMMAND, Hint.BREAK, Hint.SUBJECT_END, Hint.REPLY}
    if others <= {Hint.PASTED}:  # with its output, a command has been run
        return Tagging({Kind.TALK if others else Kind.REQUEST: 1}, [Frame(CHANGE, pasted, 1)])
    asks = tagging.kind in (Kind.REQUEST, Kind.TIMED, Kind.QUESTION)
    if asks and not any(frame.marks for frame in tagging.frames):
        holds = [frame for frame in tagging.frames if frame.label in HOLDS]
        return Tagging(tagging.odds, [Frame(CHANGE, pasted, 1), *holds], tagging.marks)
    return tagging
