"""A small model cannot drive tools, so code looks up a few passages for it."""

import asyncio
import math
import re
from collections import Counter
from contextlib import suppress

from bot.conversation.jobs import Job
from bot.ports.evidence import EvidenceError, Match, Repository
from bot.tools.repository import RepositoryTools, linked_tools
from bot.tools.secrets import is_secret
from panel_agents.citations import Ledger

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


async def passages_for(job: Job, ledger: Ledger, question: str, brief: str, seat: int, seats: int) -> str:
    """From the first of the channel's repositories that has any. Each seat starts with another repository."""
    linked = await linked_tools(job, ledger)
    for turn in range(len(linked)):
        with suppress(EvidenceError):  # the team was told when the panel was framed
            sharing = math.ceil(seats / len(linked))
            tools = linked[(seat + turn) % len(linked)]
            if passages := await find_passages(tools, question, brief, seat // len(linked), sharing):
                return passages
    return ""


async def find_passages(tools: RepositoryTools, question: str, brief: str, seat: int, seats: int) -> str:
    """The files that fit the question are dealt among the seats. A short hand is filled from the seat's own brief."""
    repository = await tools.repository()
    ranked = await _ranked(repository, question)
    hand = ranked[seat::seats]
    if len(hand) < _PASSAGES:
        dealt = {match.path for match in ranked}
        hand += [match for match in await _ranked(repository, brief) if match.path not in dealt]
    passages = []
    for match in hand[:_PASSAGES]:
        with suppress(EvidenceError):  # a file can be searched and still be too large to read
            passages.append(await tools.excerpt(match.path, match.line - 2, _LINES, line_chars=140))
    return "\n\n".join(passages)


async def _ranked(repository: Repository, text: str) -> list[Match]:
    """A line from each file that holds some of the text's words, the best file first. Rare words count most."""
    found = await asyncio.gather(*(repository.search(word, "", _MATCHES) for word in _keywords(text)))
    scores: Counter[str] = Counter()
    best: dict[str, Match] = {}
    for matches in sorted(found, key=len):
        for path in dict.fromkeys(match.path for match in matches):
            scores[path] += round(100 / math.log(2 + len(matches)))
        for match in matches:
            best.setdefault(match.path, match)
    return [best[path] for path, _ in scores.most_common() if not is_secret(path)]


def _keywords(text: str) -> list[str]:
    words = [word for word in re.findall(r"\w{3,40}", text.lower()) if word not in _TOO_COMMON]
    return list(dict.fromkeys(words))[:_WORDS]
