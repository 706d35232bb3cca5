"""A small model cannot drive tools, so code looks up a few passages for it."""

import asyncio
import math
import re
from collections import Counter

from bot.tools.repository import RepositoryTools

_PASSAGES = 2
_LINES = 8
_WORDS = 8
_MATCHES = 60
_TOO_COMMON = frozenset(
    re.findall(
        r"\w+",
        "about after and are but can could does for from has have how into its more not our own should start starts"
        " than that the their them then there these this use was what when where whether which will with would",
    )
)


async def find_passages(tools: RepositoryTools, question: str, brief: str, seat: int, seats: int) -> str:
    """Files rank by the question's words that they hold, rare ones counting most. Each seat is dealt other files."""
    repository = await tools.repository()
    words = _keywords(question) or _keywords(brief)
    found = await asyncio.gather(*(repository.search(word, "", _MATCHES) for word in words))
    scores: Counter[str] = Counter()
    lines: dict[str, int] = {}
    for matches in sorted(found, key=len):
        for path in dict.fromkeys(match.path for match in matches):
            scores[path] += round(100 / math.log(2 + len(matches)))
        for match in matches:
            lines.setdefault(match.path, match.line)
    dealt = [path for path, _ in scores.most_common()][seat::seats][:_PASSAGES]
    return "\n\n".join([await tools.excerpt(path, lines[path] - 2, _LINES, line_chars=140) for path in dealt])


def _keywords(text: str) -> list[str]:
    words = [word for word in re.findall(r"\w{3,}", text.lower()) if word not in _TOO_COMMON]
    return list(dict.fromkeys(words))[:_WORDS]
