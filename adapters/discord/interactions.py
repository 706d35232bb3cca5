"""Commands, presses and autocomplete as they arrive. Discord allows three seconds for the acknowledgement."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

import discord
from discord import InteractionResponseType as Response
from discord import InteractionType

from adapters.common.text import shorten
from adapters.discord import commands, render
from adapters.discord.answers import Answers, Placeholder, Ticket
from adapters.discord.directory import Directory, person_of, place_of
from adapters.discord.errors import Code, Refused
from adapters.discord.parse import Parser
from adapters.discord.payloads import EPHEMERAL, NO_UNFURLING, Json, time_of
from adapters.discord.rest import Rest
from bot.ports.chat import ChatError, ChatFault, Host
from bot.ports.events import Command, Person, Place, Press
from bot.ports.posts import Post

log = logging.getLogger(__name__)

_ACCEPTED = (InteractionType.application_command.value, InteractionType.component.value)
_LOOKUP_SECONDS = 1.0
STORE_SECONDS = 2.0  # from arrival; after that we defer, stored or not
_MOST_CHOICES = 25
_CHOICE_LIMIT = 100
_NOT_STORED = "I could not store that request, so nothing was done. Try again; the bot's log has the cause."


class Interactions:
    def __init__(self, rest: Rest, directory: Directory, parser: Parser, answers: Answers) -> None:
        self._rest = rest
        self._directory = directory
        self._parser = parser
        self._answers = answers

    async def handle(self, host: Host, data: Json) -> None:
        if data["type"] == InteractionType.autocomplete.value:
            await self._suggest(host, data)
        elif data["type"] in _ACCEPTED and not self._answers.is_deferring(data["id"]):  # any event may come twice
            await self._accept(host, data)

    async def _suggest(self, host: Host, data: Json) -> None:
        typed, _ = commands.arguments(data["data"])
        choices = [
            {"name": shorten(f"{value}: {description}" if description else value, _CHOICE_LIMIT), "value": value}
            for value, description in host.suggest_souls(typed)
            if len(value) <= _CHOICE_LIMIT
        ]
        await self._respond(data, Response.autocomplete_result, {"choices": choices[:_MOST_CHOICES]})

    async def _accept(self, host: Host, data: Json) -> None:
        deadline = time.monotonic() + STORE_SECONDS
        with self._answers.deferring(data["id"]):
            event = await self._event(data)
            if refusal := host.refusal(event):
                body = render.body(render.parts(Post(refusal))[0]) | {"flags": NO_UNFURLING | EPHEMERAL}
                await self._respond(data, Response.channel_message, body)
                return
            placeholder = Placeholder.NONE
            if isinstance(event, Command):
                placeholder = Placeholder.PRIVATE if host.answers_privately(event) else Placeholder.PUBLIC
            event = replace(event, token=Ticket(placeholder, int(time.time()), data["id"], data["token"]).token)
            storing = asyncio.create_task(host.receive(event))
            await asyncio.wait([storing], timeout=max(0, deadline - time.monotonic()))
            if placeholder is Placeholder.NONE:
                await self._respond(data, Response.deferred_message_update)
            else:
                flags = EPHEMERAL if placeholder is Placeholder.PRIVATE else 0
                await self._respond(data, Response.deferred_channel_message, {"flags": flags})
        try:
            await storing
        except Exception:
            log.exception("An interaction in %s could not be stored.", event.place.key)
            with suppress(ChatError):
                await self._answers.send(Post(_NOT_STORED, private_to=event.author.id, token=event.token))

    async def _event(self, data: Json) -> Command | Press:
        place = place_of(data["channel"], data.get("guild_id", ""))
        if member := data.get("member"):
            self._directory.note_member(place.workspace, member["user"], member)
            author = person_of(member["user"], member, discord.Permissions(int(member["permissions"])))
        else:
            author = person_of(data["user"], None)
        at = time_of(data["id"])
        if data["type"] == InteractionType.component.value:
            return Press(data["id"], place, author, at, render.button_value(data["data"]["custom_id"]))
        text, options = commands.arguments(data["data"])
        command = Command(data["id"], place, author, at, data["data"]["name"], text, options)
        with suppress(TimeoutError, ChatError):  # a raw mention is better than a lost command
            async with asyncio.timeout(_LOOKUP_SECONDS):
                return await self._with_names(command, place, data["data"].get("resolved") or {})
        return command

    async def _with_names(self, command: Command, place: Place, resolved: Json) -> Command:
        users: dict[str, Json] = resolved.get("users", {})
        for user_id, member in resolved.get("members", {}).items():
            self._directory.note_member(place.workspace, users[user_id], member)
        mentioned: dict[str, Person] = {}

        async def spell(value: str) -> str:
            known = await self._parser.mentioned_users(value, place.workspace) | users
            plain = await self._parser.plain(value, place, known)
            mentioned.update((person.id, person) for person in plain.mentioned)
            return plain.text

        text = await spell(command.text)
        options = {name: await spell(value) for name, value in command.options.items()}
        return replace(command, text=text, options=options, mentioned=tuple(mentioned.values()))

    async def _respond(self, data: Json, kind: Response, body: Json | None = None) -> None:
        """Safe to repeat, as Discord takes only the first. If it fails, the answer becomes an ordinary post."""
        for last_try in (False, True):
            try:
                await self._rest.call(
                    "POST",
                    "/interactions/{webhook_id}/{webhook_token}/callback",
                    {"type": kind.value} | ({"data": body} if body else {}),
                    webhook_id=data["id"],
                    webhook_token=data["token"],
                )
            except ChatError as error:
                if error.fault is ChatFault.UNSURE and not last_try:
                    continue
                if not (isinstance(error, Refused) and error.code == Code.ALREADY_ACKNOWLEDGED):
                    log.warning("Interaction %s was not acknowledged. %s", data["id"], error)
            return
