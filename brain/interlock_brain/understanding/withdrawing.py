"""The second reader of a withdrawal. The tagger alone takes many a nudge, such as "no rush", for one."""

import re

# These have a word of withdrawal, and mean that the request stands.
_STANDS = re.compile(
    r"\b(do ?n'?t|never|not|no need to|can'?t|cannot|won'?t) (\w+ )?"
    r"(forget|cancel|skip|drop|ignore|close|stop|abort|withdraw|wait|hold|delay|rush|hurry|leave (me|us))\w*"
    r"|\bno (rush|hurry|pressure|stress|worries|problem|news|updates?|answer|reply|response|luck|one|idea)\b"
    r"|\b(i|we|they) (do ?n'?t|do not) (know|see|understand|have|mind)\b"
    r"|(\bnot|n't|\b(get|needs?)( this| it)?) (been |yet )?(fixed|resolved|sorted|solved|recovered|handled)\b"
)
_TAKES_BACK = (
    r"canc\w*|cxl|abort\w*|stop|halt|withdr[ae]w\w*|retract\w*|rescind\w*|revoke\w*|recall|void|ignor\w+"
    r"|disregard|forget|skip\w*|drop(ped|ping)?|scra(tch|p|pped)|scrub|strike|nix|bin|belay|ditch|dismiss"
    r"|abandon\w*|clos(e|ing)|nvm|nm|jk|never ?mi?nd|leave|let it be|as you were|stand down|hold|hang on|wait"
    r"|call\w* (\w+ )?off|hands off|take (\w+ )?back|changed? (of plans?|(my|our) minds?)|second thoughts?"
    r"|kill (this|the)"
)
_REFUSES = (
    r"no+|^n$|nope|nah|naw|negative|whoa|reject\w*|do ?n'?t|do not|shouldn'?t|keep it|pass on"
    r"|(let'?s|rather|better|definitely|please) not|rather you didn'?t"
)
_NOT_NEEDED = (
    r"(not|\w+n't) (\w+ )?(need\w*|necessary|required|relevant|wanted|right|what|that|this|now)|unnecessary"
    r"|unneeded|moot|obsolete|redundant|duplicate|dupe|false alarm|wrong|incorrect|mistake|in error|my bad"
    r"|oops|after all|any ?more|nothing (\w+ )?to do|on its own|itself|recovered|resolved|sorted|solved|fixed"
    r"|handled|already done|all good|(we're|we are) (good|fine)|(fine|ok|good|healthy|working) (now|again)"
)
_LEAVES_OUT = (
    r"except|exclude|without|w ?/ ?o|omit|remove|out|off|only|just|minus|but|not|other|others|rest|apart"
)
_OF_ALL = re.compile(rf"\b({_TAKES_BACK}|{_REFUSES}|{_NOT_NEEDED})\b")
_OF_A_STEP = re.compile(rf"{_OF_ALL.pattern}|\b({_LEAVES_OUT})\b")


def says_so(words: str, *, of_a_step: bool = False) -> bool:
    """True if these words, in lower case, have a usual way to take back a request, or one step of it."""
    return bool((_OF_A_STEP if of_a_step else _OF_ALL).search(_STANDS.sub("", words)))
