"""Joins a draft's pieces so that a reader can tell where the character stops and the substance starts."""

import re
from collections.abc import Sequence

from souls.checks import markup_in
from souls.marks import Piece, neutral, splice

_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff"
_ENDS_SENTENCE = re.compile(rf"""[.!?…。！？؟।{_EMOJI}][*_"'”’)`]*\Z""")
_ENDS_IN_WORD_OR_COMMA = re.compile(r"""[\w,，、،][*_"'”’)`]*\Z""")
_STARTS_WITH_STOP = re.compile(r"[.,;:!?…)]++(?:\s|\Z)|[。，、！？]")
_STARTS_BLOCK = re.compile(r"[>|]|[-+*=#]+(?:\s|\Z)|-#|\d+[.)](?:\s|\Z)|```|~~~")
_PAIRING = frozenset("*[~|")


def join_voiced(pieces: Sequence[Piece], shown: Sequence[str]) -> str:
    """`shown` has the text of each piece, or of the first few. A voiced span that shares a line with protected
    sentences gets a paragraph of its own. Only the spaces between them change.
    """
    parts, plains = list(shown), [neutral(piece) for piece in pieces]
    written = [index for index, text in enumerate([*shown, *plains[len(shown) :]]) if text.strip()]
    for previous, index, following in zip([None, *written], written, [*written[1:], None], strict=False):
        if index >= len(shown) or shown[index] == plains[index]:
            continue
        line_before = "".join(plains[:index]).rpartition("\n")[2]
        line_after = "".join(plains[index + 1 :]).partition("\n")[0].strip()
        if not _may_break(line_before):
            if "\n" not in plains[index]:
                parts[index] = " ".join(parts[index].split())
            continue
        if previous is not None and isinstance(pieces[previous], str) and _ends_sentence(line_before):
            parts[previous] = parts[previous].rstrip(" \t") + "\n\n"
        if following is None or following >= len(shown) or not isinstance(pieces[following], str):
            continue
        if not line_after or _STARTS_BLOCK.match(line_after) or _STARTS_WITH_STOP.match(line_after):
            continue
        remark = plains[index] or shown[index]
        follows_substance = previous is not None and isinstance(pieces[previous], str) and line_before.strip()
        is_inside_sentence = follows_substance and not _ends_sentence(line_before)
        if _ends_sentence(remark) or not (is_inside_sentence or _runs_on(remark, line_after)):
            parts[following] = "\n\n" + parts[following].lstrip(" \t")
    return splice(parts)


def _may_break(line: str) -> bool:
    """A line break would end the list item, quote, heading, table row or emphasis that the span sits in."""
    markup = markup_in(line)
    return not (line.startswith(("  ", "\t")) or markup.blocks or _PAIRING.intersection(markup.loose))


def _ends_sentence(text: str) -> bool:
    return _ENDS_SENTENCE.search(text.rstrip()[-8:]) is not None


def _runs_on(remark: str, following: str) -> bool:
    """As "Hi Ana," does into "it leaks". A dash or a colon does not, since the voice need not keep it."""
    return bool(_ENDS_IN_WORD_OR_COMMA.search(remark.rstrip()[-8:])) and not following.lstrip("*_")[:1].isupper()
