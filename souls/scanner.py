"""Splits a streamed draft into text, fenced code and tags.

Every character lands in exactly one token. Nothing is decided until no later input could change the decision, which
is why chunking cannot matter.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

_MAX_TAG = 120
_MAX_INLINE_CODE = 4000
_LINE_ENDS = 100
_QUOTE = "\"'“”‘’"
_VALUE = rf"(?:[{_QUOTE}][\w ,|/-]*[{_QUOTE}]|[{_QUOTE}]?[\w-]*[{_QUOTE}]?)"
_WHOLE_TAG = re.compile(rf"</?voice(?:(?:\s+[\w:-]+\s*=\s*{_VALUE})*|[ :=]{_VALUE})\s*/?>", re.IGNORECASE)
_BROKEN_TAG = re.compile(
    rf"</voice(?![\w-])|<voice\s*kind\b(?:\s*[=:]\s*[{_QUOTE}]?[\w-]*[{_QUOTE}]?>?)?|<voice(?:\s+(?:k|ki|kin)?)?\Z",
    re.IGNORECASE,
)
_TAG_START = re.compile(r"</?voice", re.IGNORECASE)
_PLAIN = re.compile(r"(?:[^<`~\\]+|<(?=[^/vV]))++|.", re.DOTALL)
_BACKTICKS = re.compile(r"`+")
_RUN = re.compile(r"`+|~+")
# What may stand before a fence on its line: indentation, quote marks and list markers.
_CONTAINER = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*")


class Part(Enum):
    TEXT = auto()  # inline code too
    FENCED = auto()
    TAG = auto()


@dataclass(frozen=True)
class Token:
    part: Part
    text: str


@dataclass(frozen=True)
class _Fence:
    run: str
    indent: int
    quoted: bool


class Scanner:
    def __init__(self) -> None:
        self._text = ""
        self._at = 0  # where the next token starts
        self._line = ""  # the current line so far, as it will be shown; of a long one, only its two ends
        self._line_end = -1
        self._fence: _Fence | None = None
        self._final = False

    def scan(self, chunk: str, *, final: bool = False) -> list[Token]:
        self._text, self._at, self._line_end = self._text[self._at :] + chunk, 0, -1
        self._final = final
        tokens = []
        while self._at < len(self._text) and (
            token := self._in_fence(self._fence) if self._fence else self._in_prose()
        ):
            tokens.append(token)
            self._at += len(token.text)
            if token.part is not Part.TAG:
                line = (self._line + token.text).rpartition("\n")[2]
                self._line = line if len(line) <= 2 * _LINE_ENDS else line[:_LINE_ENDS] + line[-_LINE_ENDS:]
        return tokens

    def _end_of_line(self) -> int:
        if self._line_end < self._at:
            newline = self._text.find("\n", self._at)
            self._line_end = newline if newline >= 0 else len(self._text)
        return self._line_end

    # From here on, None means that more input is needed.

    def _in_prose(self) -> Token | None:
        ahead = self._text[self._at : self._at + 2]
        if ahead[0] == "<":
            return self._angle()
        if ahead[0] == "\\":
            if len(ahead) == 1 and not self._final:
                return None
            return Token(Part.TEXT, ahead if ahead[1:] in ("`", "\\") else ahead[0])
        if run := _RUN.match(self._text, self._at):
            return None if run.end() == len(self._text) and not self._final else self._delimiter(run[0])
        plain = _PLAIN.match(self._text, self._at)
        return plain and Token(Part.TEXT, plain[0])

    def _angle(self) -> Token | None:
        window = self._text[self._at : self._at + _MAX_TAG]
        if not _TAG_START.match(window):
            if not any(tag.startswith(window.lower()) for tag in ("<voice", "</voice")):
                return Token(Part.TEXT, "<")
            # At the very end, `<voi` is a tag cut short, while `<` and `<v` may be the writer's own.
            return Token(Part.TAG if len(window) > 2 else Part.TEXT, window) if self._final else None
        if ">" not in window and len(window) < _MAX_TAG and not self._final:
            return None
        window = "".join(window.partition(">")[:2])
        tag = _WHOLE_TAG.match(window) or _BROKEN_TAG.match(window)
        # As in `List<Voice>`.
        if tag is None or tag[0] == "<Voice>":
            return Token(Part.TEXT, "<")
        return Token(Part.TAG, tag[0])

    def _delimiter(self, run: str) -> Token | None:
        start, end = self._at + len(run), self._end_of_line()
        complete = end < len(self._text) or self._final
        may_fence = len(run) >= 3
        starts_line = may_fence and _CONTAINER.fullmatch(self._line) is not None
        if run[0] == "~":
            return self._open_fence(run, starts_line) if starts_line else Token(Part.TEXT, run)
        reach = min(end, start + _MAX_INLINE_CODE)
        runs = _BACKTICKS.finditer(self._text, start, reach)
        closer = next((found.end() for found in runs if found[0] == run), None)
        if closer and (closer < reach or (reach == end and complete)):
            code = self._text[self._at : closer]
            return Token(Part.TEXT, run if self._is_stray(code, self._text[closer : closer + 1]) else code)
        if not complete:
            return None
        after = self._text[start:end]
        # Chat apps also open a block in the middle of a line.
        introduced = re.fullmatch(r"[\w+#-]+\s*", after) or (self._line.rstrip().endswith(":") and not after.strip())
        if may_fence and "`" not in after and (starts_line or introduced):
            return self._open_fence(run, starts_line)
        return Token(Part.TEXT, run)

    def _is_stray(self, code: str, following: str) -> bool:
        """A backtick typed for an apostrophe must not pair with a later one and put a real tag on show."""
        glued = re.fullmatch(r"[A-Za-z0-9]", self._line[-1:]) or re.fullmatch(r"[A-Za-z0-9]", following[:1])
        return bool(glued) and _TAG_START.search(code) is not None and not code.lstrip("`").startswith("<")

    def _open_fence(self, run: str, starts_line: bool) -> Token:
        prefix = self._line if starts_line else self._line[: len(self._line) - len(self._line.lstrip())]
        self._fence = _Fence(run, len(prefix.expandtabs(4)), ">" in prefix)
        return Token(Part.FENCED, run)

    def _in_fence(self, fence: _Fence) -> Token | None:
        line, newline, _ = self._text[self._at : self._end_of_line() + 1].partition("\n")
        if self._line:
            return Token(Part.FENCED, line + newline)
        complete = bool(newline) or self._final
        content = line.lstrip(" \t>" if fence.quoted else " \t")
        margin = line[: len(line) - len(content)]
        after = content.lstrip(fence.run[0])
        tail = after.strip().lower()
        tags = ("</voice>", "<voice kind")
        if not complete and any(tag.startswith(tail) for tag in tags):
            return None
        if fence.quoted and ">" not in margin:
            self._fence = None
            return self._in_prose()
        closes = content.startswith(fence.run) and (not tail or tail.startswith(tags))
        if closes and len(margin.expandtabs(4)) <= fence.indent + 3:
            self._fence = None
            return Token(Part.FENCED, line[: len(line) - len(after)])
        return Token(Part.FENCED, line + newline)
