"""Cues in plain text: whether a draft can take an in-voice opener, and whether someone asks who is speaking."""

import json
import re

from souls.marks import strip_marks

_ARTIFACT = re.compile(
    r"""diff\ --git\ | ---\ \S.*\n\+\+\+\  | @@\ -\d | Index:\  | \#!/ | <\?xml | <!DOCTYPE
    | \{\s*(?:"|$) | \[\s*(?:[{\["]|$)
    | (?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^)\n]*\))?!?:\ \S
    | (?:SELECT|INSERT\ INTO|UPDATE|DELETE\ FROM|CREATE\ (?:TABLE|INDEX)|ALTER\ TABLE)\s
    | (?:def|class|function|func|fn)\ \w+\s*[(:{] | import\ \w | from\ [\w.]+\ import\ | \$\ \w""",
    re.VERBOSE,
)
_ERROR_REPORT = re.compile(
    r"""[\W_]*+(?:Traceback\ \(most\ recent | (?-i:\w+(?:Error|Exception))[*`]*:
    | (?:error|fatal|panic|exception|failed|failure)(?:\ report)?(?:\ \d+|\[\w+\])?\**(?::|\n)
    | (?:an\ error\ occurred|something\ went\ wrong)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# A subject in the imperative with no full stop, alone or above a blank line.
_COMMIT_MESSAGE = re.compile(
    r"(?:Add|Fix|Remove|Update|Refactor|Rename|Bump|Revert|Merge|Implement|Improve|Drop|Move|Replace|Handle|Prevent)"
    r" [^\n]{0,68}[^\n.!?:](?:\n\n|\Z)"
)
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n]*(?:\n.*?)??(?:\n[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)

_WHO = (
    r"who(?: the \w+| tf| on earth| exactly)?(?: is this|['’]?s this| dis| (?:are|r) (?:you|u))"
    r"(?: (?:supposed|meant|pretending) to be| playing| being| speaking)?"
    r"|who am i (?:talking|speaking|chatting) (?:to|with)|who(?: is|['’]?s) (?:speaking|talking)"
    r"|what are you|what(?: is|['’]?s) your name"
    r"|(?:tell|remind) me who (?:you are|this is)|(?:identify|introduce) yourself"
    r"|(?:what|which) (?:soul|character|persona|archetype|personality|voice)"
    r" (?:is this|is that|are you(?: using| playing)?|is (?:loaded|attached|active|on))"
    r"|qui[eé]n eres|qui (?:es[- ]tu|êtes[- ]vous)|wer (?:bist du|sind sie)|quem é você|chi sei"
    r"|кто ты|ты кто|你是[谁誰]|あなたは誰(?:ですか)?"
)
_ASKS_WHO = re.compile(
    rf"(?:^|[.,!?:;—¿] ?)(?:(?:hey|hi|hello|so|and|but|wait|ok|okay|um|sorry|please|can you|@\S{{1,40}}) ){{0,8}}"
    rf"(?:{_WHO})"
    r"(?: (?:again|now|anyway|exactly|really|today|then|right now|here|please|lol))* ?(?:$|[?？.!,]| and )"
)


def wants_opener(draft: str) -> bool:
    """False for an error report or a bare artifact, which people paste elsewhere as it is."""
    text = strip_marks(draft).strip()
    if _ARTIFACT.match(text) or _ERROR_REPORT.match(text) or _COMMIT_MESSAGE.match(text) or _is_json(text):
        return False
    prose = re.sub(r"`[^`\n]*`|https?://\S+", "", _FENCED.sub("", text))
    return re.search(r"\w", prose) is not None


def asks_identity(text: str) -> bool:
    """Not for "who is this function for?", nor for words that are quoted or in code."""
    own_words = re.sub(r"(?m)^>.*|`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”", "", _FENCED.sub("", text))
    return any(_ASKS_WHO.search(" ".join(line.casefold().split())) for line in own_words.split("\n"))


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
