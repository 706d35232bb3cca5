"""Reading a place back: for the core's context, and to look for a post whose fate is unknown."""

from collections.abc import AsyncIterator
from contextlib import suppress

from adapters.discord.answers import Answers, ExpiredToken, InteractionToken, is_placeholder, is_token_only, shows
from adapters.discord.errors import Refused
from adapters.discord.parse import Parser
from adapters.discord.payloads import Json, as_sent, channel_of, id_at, interaction_of, is_spoken
from adapters.discord.rest import Rest
from bot.ports.events import Message, Place
from bot.ports.posts import Post, Sent

_PAGE = 100
_CLOCK_SKEW = 5  # seconds that our clock may be ahead of Discord's
_RECENT = 300  # an `after` older than this is not worth reading forward from


class History:
    def __init__(self, rest: Rest, parser: Parser, answers: Answers) -> None:
        self._rest = rest
        self._parser = parser
        self._answers = answers

    async def read(self, place: Place, limit: int, before: str, after: str) -> list[Message]:
        if limit <= 0:
            return []
        found: list[Json] = []
        async for message in self._walk(place, "after" if after else "before", after or before, limit):
            if self._parser.is_shown(message):
                found.append(message)
            if len(found) == limit:
                break
        if not after:
            found.reverse()
        if place.thread and not place.private and not (found and found[0]["id"] == place.thread):
            start = int(place.thread)
            if start > int(after) if after else len(found) < limit and (not before or start < int(before)):
                found = [*await self._starter(place), *found][:limit]
        return await self._parser.messages(found, place)

    async def find(self, place: Place, part: Post, after: str, since: float) -> Sent | None:
        if interaction := InteractionToken.read(part.token):
            try:
                original = await self._answers.original(interaction)
            except ExpiredToken:
                original = await self._answer_in_history(place, interaction)
            else:
                if original and is_placeholder(original):
                    return None
            if original and interaction.suits(part) and shows(original, part):
                return as_sent(original)
        if is_token_only(place, part):
            return None
        return await self._next_of_ours(place, part, int(after or 0), since)

    async def _next_of_ours(self, place: Place, part: Post, after: int, since: float) -> Sent | None:
        """Position decides. The clock only narrows the search, and stands in where `after` cannot be trusted."""
        anchored = after >= id_at(since - _RECENT)
        start = after - 1 if anchored else id_at(since - (_RECENT if after else _CLOCK_SKEW))
        # An answer to a command has its placeholder's id, so posts confirmed before it can stand after it.
        earliest = id_at(since) if anchored else start
        async for message in self._walk(place, "after", str(start), _PAGE):
            if interaction_of(message) or not is_spoken(message) or not self._parser.is_ours(message):
                continue
            if int(message["id"]) == after:
                earliest = after
            elif int(message["id"]) >= earliest and (part.speaker or "webhook_id" not in message):
                return as_sent(message)
        return None

    async def _answer_in_history(self, place: Place, interaction: InteractionToken) -> Json | None:
        """A placeholder follows its command within three seconds, so one page holds it."""
        page = await self._page(place, {"after": interaction.interaction_id, "limit": _PAGE})
        return next((message for message in page if interaction_of(message) == interaction.interaction_id), None)

    async def _starter(self, place: Place) -> list[Json]:
        with suppress(Refused):  # it was deleted, or the thread was opened on none
            message = await self._rest.message(place.channel, place.thread)
            return [message] if self._parser.is_shown(message) else []
        return []

    async def _walk(self, place: Place, direction: str, cursor: str, expected: int) -> AsyncIterator[Json]:
        """Messages in order of their distance from `cursor`."""
        size = min(_PAGE, expected)
        while True:
            page = await self._page(place, {"limit": size} | ({direction: cursor} if cursor else {}))
            page.sort(key=lambda message: int(message["id"]), reverse=direction == "before")
            for message in page:
                yield message
            if len(page) < size:
                return
            cursor, size = page[-1]["id"], _PAGE

    async def _page(self, place: Place, query: Json) -> list[Json]:
        page: list[Json] = await self._rest.call(
            "GET",
            "/channels/{channel_id}/messages",
            query=query,
            channel_id=channel_of(place),
            needs="Read Message History",
        )
        return page
