"""Tells the requester's own words from what they quote or paste, and takes the markup off both."""

import html
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from interlock_contracts.environments import usual_name
from interlock_contracts.messages import Post

# own: prose. command: a line that a shell or redis-cli would take. pasted: a fence, a log, a transcript.
# quoted: somebody else's words, a signature, or a part of a form that asks for nothing.
# ticked: a form's ticked box, which may choose an environment but asks for nothing.
Voice = Literal["own", "command", "pasted", "quoted", "ticked"]


@dataclass(frozen=True)
class Line:
    text: str
    voice: Voice = "own"
    subject: bool = False
    listed: bool = False  # an item of a list, or a row of a table


COMMAND = re.compile(
    r"(?:sudo )?(?:(?:kubectl|redis-cli|helm) +(?!(?:is|was|says|shows|gives|fails|keeps|access)\b)\S"
    r"|(?:k|oc) +(?:-n|get|describe|logs|scale|rollout|delete|set|cordon|uncordon|drain|create)\b"
    r"|(?-i:(?:DEL|UNLINK|P?TTL|[HSZ]?GET(?:ALL)?|[HLX]LEN|[SZ]CARD|SMEMBERS|EXISTS) +(?:\S+|\"[^\"]+\")$)"
    r"|(?:hm?set|hdel|srem|sadd|zrem|zadd|lrem|ltrim|setex|hincrby|hget|hexists|sismember|zscore) +\S"
    r"|slowlog +(?:get|len|reset)\b|(?-i:MEMORY USAGE +\S+$|[HLX]LEN +\S+ (?:in|on) \S+$)"
    r"|(?:(?-i:SET +(?=\S*[a-z:]))|set +(?=\S+:))[^\s=]+ +(?!to\b)(?:[^\s=]+|\"[^\"]*\"|'[^']*')"
    r"(?: +(?:keepttl|[nx]x|[ep]x \d+|(?:in|on) \S+))*$"
    r"|(?:del|unlink|p?expire|p?ttl|type|keys|get|hgetall|[lx]len|exists|scan 0 match)"
    r"(?: +(?=\S*[:*|./_]\S|\S+\*)[^\s,?]*[^\s,?.](?!\S))+(?: +\d+)?$"
    r"|(?:flushall|flushdb|dbsize)$)",
    re.I,
)
PROMPT = re.compile(r"(?:[$%❯➜]|\S{1,60}@\S{1,80}[$#]|[\w.-]{1,60}:\d{2,5}(?:\[\d+\])?>|redis>) +")
_RECORD = re.compile(
    r"\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\[ *\d+[.:]\d[\d:.]*( ?[AaPp][Mm])?\]|\d\d:\d\d:\d\d|[EWI]\d{4} \d"
    r"|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)\]? +[\[\w.]*[\[\].:=]|Traceback \(|at [\w.$<>]+ ?\("
    r"|File \"|Caused by:|[\w.]+(?:Error|Exception)\b:|Error from server|error: |panic: |goroutine \d"
    r"|\((?:integer|error|nil|empty)|\d+\) \"|\{\"|[{}]$|\w+=\S+ \w+=\S+ \w+=.*(?:msg|level|ts)="
    r"|(?:level|ts|time)=\S|(?=\w*\d)[0-9a-f]{7,40} \w|\d{2,5}  +\S|\S+   +\S+   +\S+   +\S|(?:Warning"
    r"|Normal)  +"
)
_BOX = re.compile(r"(?:[-*+] +)?\[(?P<tick>[xX]?) ?\] +(?P<text>.*)")
_TICK = re.compile(r"\[[xX]\] ?")
_ASKS_NOTHING = re.compile(
    r"(?:(?:roll[ -]?back|revert|fall-?back|test|recovery) (?:plan|procedure|strategy|steps)"
    r"|back[ -]?out(?: \w+)?|if (?:it|this|\w+thing) (?:goes wrong|fails|breaks)(?=:$)"
    r"|how to (?:roll ?back|revert|test)|(?:(?:steps|how) )?to repro(?:duce)?|repro(?:duction)?(?: steps)?)"
    r"(?: \(.{1,40}\))? ?(?:[:=?]|$) ?(?P<filled>.?)",
    re.I,
)
_ROLLBACK_SECTION = re.compile(r"roll[ -]?back:$(?P<filled>)", re.I)  # the first section may be the request
_OLD_COLUMN = re.compile(r"(current|now|old|from|before|today)( \w+)?", re.I)
_OUTPUT = re.compile(r"[\w.]+[/ ]\S+( \w+)? (\w+ed|rolled back)|\(integer\) \d+|OK")
_MAIL_FOLLOWS = re.compile(
    r"on .{5,200} wrote:$|-+ ?(?:original|forwarded) message|begin forwarded message|from: .{0,100}[@<]"
    r"|_{8,}$|--$|sent from my |get outlook for|(?:confidentiality notice|disclaimer)\b"
    r"|this (?:e-?mail|message|communication)\b.{0,80}(?:confidential|intended)",
    re.I,
)
# A subject that is only there because the form wants one.
_EMPTY_SUBJECT = re.compile(
    r"(?:\W*(?:hi|hello|hey|help|please|needed|quick|small|new|no|ops|infra|platform|sre|support|team|request"
    r"|question|favou?r|ask|ticket|issue|task|subject|untitled)\b){1,4}\W*",
    re.I,
)
_SIGN_OFF = re.compile(
    r"(?:(?:many |kind |best |warm |with )*(?:thanks|thank you|regards|cheers|wishes|best|sincerely|thx"
    r"|br|rgds)"
    r"(?: (?:a lot|so much|in advance|again|(?:and|&) (?:best |kind )?regards))?)[ ,.!]*",
    re.I,
)
_FENCE = re.compile(r"`{3,}|~{3,}|\{(?:code|noformat)(?::[^}\n]{0,80})?\}|</?pre[^>\n]{0,80}>", re.I)
_QUOTE = re.compile(r"\{quote\}|</?blockquote[^>\n]{0,200}>", re.I)
_BULLET = re.compile(
    r"(?:[-*•·–+]|#(?= )|\(?\d{1,2}[.)]|\(?[a-d]\)|step \d[:.]?|(?:change|item|task) \d:) +",
    re.I,
)
_HEADING = re.compile(r"(?:#{2,6}|h[1-6]\.) +", re.I)
_US = "interlock|bot|ops|sre|platform|infra|team|call|here|channel|all|everyone|support|help|admin"
_SLACK_LINK = re.compile(r"<(?:https?|mailto):[^|>]{1,500}\|([^>]{1,200})>", re.I)
_CODE = re.compile(r"`([^`]+)`|\{\{(.{1,200}?)\}\}|<code>(.{1,500}?)</code>", re.I)
_TAGGED = re.compile(r"(?<!\S)[@:](\w+):?(?!\S)")  # `@staging` is no person, and `:prod:` no picture
_MARKUP = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"~~[^~]{1,300}~~|<(del|s|strike)>.{0,300}?</\1>|(?<!\S)~\w[^~]{0,300}\w~(?!\S)", " "),
        (r"(?<!\S)-[a-z][^-]{0,20} [^\n]{0,100}?\w-(?!\S)", " "),  # Jira's strike-through
        (rf"^@(?!\S*(?:{_US}))([a-z]+)[,:]? ", r"\1, "),  # a message to a person, whose name must stay
        (r"<[@!#][^>]{1,80}>|\[~[^\]]{1,80}\]|(?<!\S)@[\w./-]+|\{(?:color|panel)[^}]{0,80}\}", " "),
        (r"!?\[([^\][]{0,200})\]\([^)]{1,500}\)", r"\1"),
        (r"\[([^\][|]{1,200})\|https?:[^\]]{1,500}\]", r"\1"),
        (r"^\[?(?-i:[A-Z]{2,10})-\d{3,}(?:\]|:| -|$) ?", ""),  # the number of a ticket
        (r"^[/!](?=[a-z]+ )", ""),  # as if to a chat bot
        (r"</?(?:a|b|i|u|em|strong|span|font|td|th|table|tbody|html|body|img)\b[^>]{0,500}>", " "),
        (r"\*\*(\S.{0,300}?)\*\*(?!\*)|(?<!\w)__(\w.{0,300}?)__(?!\w)", r"\1\2"),
        (
            r"(?<![^\s(])(?<!matching )(?<!pattern )([*_])(\w[^*`]{0,200}?[^\W_][:.!?]?)\1(?![^\s,.;:!?)])",
            r"\2",
        ),
        (r"(?<=[\w*`]) (?::[a-z_+][\w+-]{1,30}:)+ (?=\w)", ", "),  # an emoji ends a clause
        (r"(?<!\S)(?::[a-z_+][\w+-]{1,30}:)+(?!\S)|(?<!\S)[:;]-?[()DP](?!\S)", " "),
        (r"\\([*_#.\[\]-])", r"\1"),
    ]
]
_BREAK = re.compile(r"<br ?/?>|</?(?:p|div|tr|ul|ol|h[1-6])\b[^>\n]{0,200}>|</li>", re.I)
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "→": " -> ", "➡": " -> ", "—": " - "})
_LONGEST_LINE = 4000  # nobody types more; such a line is a paste


def lines(post: Post) -> list[Line]:
    """The subject and the body, line by line."""
    subject = _without_markup(_plain(post.subject[:_LONGEST_LINE]))
    subject = "" if _EMPTY_SUBJECT.fullmatch(subject) and post.body.strip() else subject
    voice: Voice = (
        "quoted"
        if re.match(r"(?:re|fwd?|aw|wg|automatic reply|auto-?reply|out of office) ?:", subject, re.I)
        else "own"
    )
    found = [Line(subject, "command" if COMMAND.match(subject) else voice, subject=True)] if subject else []
    rows = _plain(post.body).split("\n")
    body = "\n".join(
        row if row.lstrip()[:1] == ">" else _BREAK.sub("\n", row).replace("<li>", "\n- ") for row in rows
    )
    for number, part in enumerate(_QUOTE.split(_without_comments(body))):
        found += [Line(text, "quoted") for text in part.splitlines()] if number % 2 else _fenced(part)
    return _without_asides(_without_mail([line for line in found if line.text.strip()]))


def own_words(post: Post) -> str:
    """What the requester typed, without quotes, pasted records and signatures."""
    return "\n".join(line.text for line in lines(post) if line.voice in ("own", "command"))


def _plain(text: str) -> str:
    text = re.sub(r"&(?=#\d{8})", "&amp;", text)  # no character, and too long for `int`
    text = _with_hyphens(unicodedata.normalize("NFKC", html.unescape(text))).translate(_PLAIN)
    invisible = {ord(c): None for c in set(text) if unicodedata.category(c) == "Cf" or c == "\ufe0f"}
    pictures = {
        ord(c): "\0" for c in set(text) if unicodedata.category(c) in ("So", "Sk") and c not in "`^❯➜"
    }
    text = re.sub(r"(?<=[\w*`]) ?\0+ ?(?=\w)", ", ", text.translate(invisible | pictures))  # it ends a clause
    return "\n".join(text.replace("\0", " ").splitlines())


def _with_hyphens(text: str) -> str:
    """Editors turn the two hyphens of a flag, and the one inside a name, into a typographic dash."""
    text = re.sub(r"(?<=\s)(?:-?[‐–—−]{1,2}-?)(?=[A-Za-z]{2})", "--", text)
    return re.sub(r"(?<=\s)[‐–—−](?=\w)|(?<=\w)[‐–−](?=\w)", "-", text)


def _without_comments(text: str) -> str:
    first, *rest = text.split("<!--")
    return first + "".join(part.partition("-->")[2] for part in rest)


def _without_markup(text: str) -> str:
    """Code stays as it is: `__features__` may be a key."""
    if not re.search(r"[^\w\s,.]|_", text):
        return " ".join(text.split())
    spans: dict[str, str] = {}

    def hidden(span: re.Match[str]) -> str:
        stand_in = f"`{len(spans)}`"
        spans[stand_in] = f"`{span[span.lastindex or 0]}`"
        return stand_in

    text = _CODE.sub(hidden, _SLACK_LINK.sub(r"\1", text))
    text = _TAGGED.sub(lambda tag: tag[1] if usual_name(tag[1].lower()) else tag[0], text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return " ".join(re.sub(r"`\d+`", lambda found: spans.get(found[0], found[0]), text).split())


def _between_fences(text: str) -> list[str]:
    """Prose and code, by turns. Only a fence of the same kind, and as long, closes one."""
    parts, start, opener = [], 0, ""
    for fence in _FENCE.finditer(text):
        mark = fence[0] if fence[0][0] in "`~" else fence[0][0]
        is_quoted = not opener and text[max(fence.start() - 2, 0) : fence.start()] == "> "
        if mark.startswith(opener) and not is_quoted:
            parts.append(text[start : fence.start()])
            start, opener = fence.end(), "" if opener else mark
    return [*parts, text[start:]]


def _fenced(text: str) -> list[Line]:
    found: list[Line] = []
    for number, part in enumerate(_between_fences(text)):
        if number % 2:
            rows = part.replace("\\\n", " ").splitlines()
            if len(rows) > 1 and re.fullmatch(r"[a-z]{0,12}", rows[0]):  # the fence's language
                del rows[0]
            found += [Line(row.strip(), "pasted") for row in rows]
        else:
            found += _unfenced(part.replace("\\\n", " ").splitlines())
    return found


def _without_old_values(rows: list[str]) -> list[str]:
    """Of a table with a column of what is there now, the other columns."""
    kept, old = [], None
    for row in rows:
        cells = [cell.strip() for cell in row.split("|") if cell.strip()] if row.lstrip()[:1] == "|" else []
        heads = [at for at, cell in enumerate(cells) if _OLD_COLUMN.fullmatch(cell)]
        old = None if len(cells) < 3 else heads[0] if heads else old
        kept.append(row if old is None else "| " + " | ".join(cells[:old] + cells[old + 1 :]))
    return kept


def _unfenced(rows: list[str]) -> list[Line]:
    found: list[Line] = []
    heading = ""
    pasting = quoting = False  # output follows a prompt or a record up to the next empty line
    is_a_script = any(COMMAND.match(row) for row in rows)  # so `#` is no bullet, and no prompt
    for raw in _without_old_values(rows):
        row = raw.strip()
        is_commented_out = is_a_script and row[:1] == "#" and COMMAND.match(row.lstrip("# "))
        quoting = quoting or row.startswith(">>>")
        if not row:
            pasting = False
            found.append(Line(""))
        elif quoting or is_commented_out or row.startswith((">", "bq. ")):
            found.append(Line(row.lstrip("> "), "quoted"))
        elif _OUTPUT.fullmatch(row) and found and found[-1].voice == "command":
            found[-1:] = [Line(f"$ {found[-1].text}", "pasted"), Line(row, "pasted")]  # it has been run
        elif len(row) > _LONGEST_LINE or PROMPT.match(row) or (_RECORD.match(row) and row[0] != "|"):
            pasting = True
            found.append(Line(row, "pasted"))
        elif pasting and (raw[0].isspace() or len(row.split()) < 3) and not row.endswith("?"):
            found.append(Line(row, "pasted"))
        elif re.match(r"[|\s:=*-]{3,}$|_No response_$", row):
            heading = ""
        elif box := _BOX.match(row):
            if box["text"].lower() in ("yes", "no"):  # the form's question is not the requester's
                found[-2:] = [Line(f.text, "quoted") if f.text.endswith("?") else f for f in found[-2:]]
            is_choice = box["tick"] and box["text"].lower() not in ("yes", "no")
            found.append(Line(_without_markup(box["text"]), "ticked" if is_choice else "quoted", listed=True))
            heading = ""
        elif title := _HEADING.match(row):
            found += [Line(heading)] if heading else []
            heading = _without_markup(row[title.end() :])
        else:
            line = _prose(row)
            if heading and line.voice == "own" and not line.listed and len(line.text.split()) <= 4:
                line = Line(f"{heading.rstrip(':?')}: {line.text}")  # a field of an issue form
            elif heading:
                found.append(Line(f"{heading.rstrip(':?')}:"))
            heading = ""
            _append(found, line)
    return [*found, Line(heading)]


def _prose(row: str) -> Line:
    bullet = _BULLET.match(row)
    row = row[bullet.end() :] if bullet else row
    if _TICK.search(row) and "[ ]" in row:  # boxes in a row: only the ticked choice stands
        row = _TICK.sub("", re.sub(r"\[ \][^\[]*", "", row))
    listed = bool(bullet) or row.startswith("|")
    bare = row.strip("`")
    if COMMAND.match(bare) and "`" not in bare:
        return Line(bare, "command", listed=listed)
    if row.startswith("|"):
        row = " = ".join(cell.strip() for cell in row.split("|") if cell.strip())
    return Line(_without_markup(row), listed=listed)


def _append(found: list[Line], line: Line) -> None:
    """Mail programs wrap lines in mid-sentence, which would cut "do not" off from its verb."""
    last = found[-1] if found else Line("")
    open_ended = re.search(r"(?:\b(?:not|never|to|the|of|in|if|we|you|and|or)|n't)$", last.text[-12:], re.I)
    wrapped = 60 <= len(last.text) < _LONGEST_LINE and last.text[-1].isalnum() and line.text[:1].islower()
    if last.voice == line.voice == "own" and not line.listed and (open_ended or wrapped):
        found[-1] = Line(f"{last.text} {line.text}", listed=last.listed)
    else:
        found.append(line)


def _without_mail(found: list[Line]) -> list[Line]:
    """All that follows a mail header is quoted, and so is the signature under a sign-off."""
    kept: list[Line] = []
    in_mail = signed = spoken = False
    for line in found:
        own = line.voice == "own" and not line.subject
        if line.voice == "quoted" and in_mail and kept[-1].text.endswith("wrote:"):
            in_mail = False  # the quote is marked line by line, and the answer may stand below it
        in_mail = in_mail or (own and bool(_MAIL_FOLLOWS.match(line.text)))
        # A postscript is a sentence; a signature is a name and a title.
        signed = signed and not _SENTENCE.search(line.text)
        kept.append(Line(line.text, "quoted") if in_mail or (own and signed) else line)
        signed = signed or (own and spoken and bool(_SIGN_OFF.fullmatch(line.text)))
        spoken = spoken or own
    return kept


def _without_asides(found: list[Line]) -> list[Line]:
    """A form's "Rollback plan" or "Steps to reproduce" is worded as an order, and is none."""
    kept: list[Line] = []
    inside = empty = False
    for line in found:
        title = _ASKS_NOTHING.match(line.text) if line.voice == "own" and not line.subject else None
        title = title or (
            _ROLLBACK_SECTION.match(line.text) if any(k.text.endswith(":") for k in kept[:20]) else None
        )
        is_field = bool(re.match(r"[\w /-]{1,30} ?[:=]( |$)", line.text))
        inside = bool(title) or (inside and not is_field and (empty or line.listed or line.voice != "own"))
        empty = bool(title and not title["filled"])
        kept.append(Line(line.text, "quoted") if inside else line)
    return kept


_SENTENCE = re.compile(
    r"\b(?:p\.?s|edit|update|also|actually|please|pls|not|no|never|nvm|don'?t|wait|hold|ignore|cancel|only"
    r"|if|after|until|unless|once|when|except|in|at|tonight|tomorrow|i|we|you|it|is|to)\b",
    re.I,
)
