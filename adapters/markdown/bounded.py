"""Keeps the Markdown parser's work within a fixed allowance.

The parser takes time for every block and table cell, and some nestings make it read the same lines again and again.
The allowance is counted in steps and not in seconds, so that the same text always gives the same result.
"""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

MAX_STEPS = 8000  # about a thousand list items, or two thousand table cells
MAX_LINES = 2500  # more would only use the steps up
MAX_PIPES = 500  # in a line, because the parser makes a whole table row in one step
_STEPS_FOR_INNER_BRACKET = 20
_QUOTE_MARK = re.compile(r"(?:^|(?<=>))[ \t]*>", re.MULTILINE)


class TooDenseError(Exception):
    """The text has more structure than the parser may spend time on."""


def bounded(parser: MarkdownIt) -> MarkdownIt:
    """The parser, made ready for `parse_within_bounds`."""
    # The rule matches nothing. It is asked at each block's start, and at each line that might end a block.
    parser.block.ruler.before("table", "steps", _step, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("text", "steps", _step)
    parser.inline.ruler.before("link", "brackets", _bracket)
    return parser


def parse_within_bounds(parser: MarkdownIt, text: str, *, inline: bool = False) -> list[Token]:
    lines = re.split(r"\r\n?|\n", text)
    if len(lines) > MAX_LINES or any(line.count("|") > MAX_PIPES for line in lines):
        raise TooDenseError
    # The parser passes over quoted lines without asking any rule, so those steps are counted beforehand.
    env: dict[str, Any] = {"steps": len(_QUOTE_MARK.findall(text)) if ">" in text else 0}
    return parser.parseInline(text, env) if inline else parser.parse(text, env)


def _step(state: StateBlock | StateInline, *_: object) -> bool:
    state.env["steps"] += 1
    if state.env["steps"] + len(state.tokens) > MAX_STEPS:
        raise TooDenseError
    return False


def _bracket(state: StateInline, silent: bool) -> bool:
    """Inside a link's label, each bracket makes the parser search the rest of the label once more."""
    if silent and state.src[state.pos] in "![":
        state.env["steps"] += _STEPS_FOR_INNER_BRACKET
    return False
