"""The rules for characters made in chat: who may make one, how many, under what name, and whose it is."""

from collections.abc import Callable
from dataclasses import replace

from bot.config.errors import CommandError
from bot.conversation.characters import ARCHETYPE, PERSONA, Characters, made_soul
from bot.conversation.locked import LockedConversation
from bot.ports.events import Command, Person
from bot.ports.posts import Post
from panel_agents.personas import Persona
from souls.archetype import Archetype
from souls.catalog import built_in_names
from souls.document import slug
from souls.looks import look_for
from souls.matching import is_taken
from storage.subjects.characters import Kind, MadeCharacter

CREATE = "create"
MANAGING_VERBS = ("remove", "offer", "withdraw")
COMMAND_FOR: dict[Kind, str] = {"soul": "/agent-soul", "persona": "/greenroom persona"}
_RESERVED = (CREATE, *MANAGING_VERBS, "greenroom", "guest", "none")


async def require_maker(locked: LockedConversation, person: Person, kind: Kind) -> None:
    most = locked.settings.made_characters
    if not most:
        raise CommandError(f"Making a {kind} is turned off. Whoever runs this bot can set GREENROOM_MADE_CHARACTERS.")
    if kind == "persona":
        locked.access.require_manager(locked.place, person, "add a persona")
    else:
        locked.access.require_soul_changer(locked.place, person)
        if locked.place.private:
            raise CommandError(
                "A soul speaks in the whole channel, and this thread is private. Make it in the channel."
            )
    if await locked.tx.characters.count_in(locked.place.channel_key, kind) >= most:
        raise CommandError(
            f"This channel has as many {kind}s of its own as it may ({most}). "
            f"Make room with `{COMMAND_FOR[kind]} remove NAME`."
        )


def names_taken(characters: Characters, kind: Kind) -> Callable[[str], bool]:
    """A hidden soul keeps its name, or it could be brought back."""
    if kind == "soul":
        names = {*_RESERVED, *built_in_names(), *(soul.name for soul in characters.catalog.all())}
        return lambda name: is_taken(name, names)
    members = characters.cast.members()
    return {*_RESERVED, *members, *(slug(persona.name) for persona in members.values())}.__contains__


async def keep_soul(locked: LockedConversation, person: Person, soul: Archetype) -> Archetype:
    return made_soul(await _keep(locked, person, "soul", soul.name, ARCHETYPE.dump(soul)))


async def keep_persona(locked: LockedConversation, person: Person, persona: Persona) -> Persona:
    key, taken = slug(persona.name), [each.colour for each in locked.characters.cast.members().values()]
    colour, emoji = (persona.colour, persona.emoji) if persona.colour else look_for(key, taken)
    persona = replace(persona, key=key, camp=key, colour=colour, emoji=emoji, facilitates=False, model="")
    await _keep(locked, person, "persona", key, PERSONA.dump(persona))
    return persona


async def manage(locked: LockedConversation, command: Command, kind: Kind, verb: str, name: str) -> None:
    """Does one of the `MANAGING_VERBS`."""
    usable = {made.name: made for made in locked.characters.made if made.kind == kind}
    if not (made := usable.get(slug(name[:200]))):
        known = f"These were: {', '.join(usable)}." if usable else f"Make one with `{COMMAND_FOR[kind]} create`."
        raise CommandError(f"No {kind} of that name was made here. {known}")
    if verb != "withdraw" and not is_own(locked, made):
        raise CommandError(
            f"{made.name} belongs to another channel. An admin can end its offer with "
            f"`{COMMAND_FOR[kind]} withdraw {made.name}`."
        )
    if verb == "remove":
        if command.author.id != made.maker:
            locked.access.require_manager(locked.place, command.author, f"remove a {kind} that someone else made")
        await locked.tx.characters.remove(made.id)
        done = f"Removed the {kind} {made.name}."
    elif verb == "offer":
        await _offer(locked, command.author, made)
        done = f"This workspace's other channels can now use {made.name}, except any that outsiders can read."
    else:
        locked.access.require_admin(locked.place, command.author, f"withdraw a {kind}")
        await locked.tx.characters.offer(made.id, None)
        done = f"Only the place that made {made.name} can use it now."
    await _look_again(locked)
    await locked.answer(command, Post(done))


def is_own(locked: LockedConversation, made: MadeCharacter) -> bool:
    return made.audience in (locked.place.audience, locked.place.channel_key)


def origins(locked: LockedConversation, kind: Kind) -> dict[str, str]:
    """A few words on where each made character comes from, by its name."""
    return {
        made.name: ("made here, and on offer" if made.offered_to else "made here")
        if is_own(locked, made)
        else "from another channel"
        for made in locked.characters.made
        if made.kind == kind
    }


async def _keep(locked: LockedConversation, person: Person, kind: Kind, name: str, payload: str) -> MadeCharacter:
    await require_maker(locked, person, kind)
    if names_taken(locked.characters, kind)(name):
        raise CommandError(f"The name {name} has been taken meanwhile. Make the {kind} again, under another.")
    place = locked.place
    await locked.tx.characters.add(place.channel_key, MadeCharacter(place.audience, kind, name, person.id, payload))
    if kind == "persona":  # an earlier one may have had this name
        await locked.tx.erasure.forget_persona(place.audience, name)
    await _look_again(locked)
    return locked.characters.made[-1]


async def _offer(locked: LockedConversation, person: Person, made: MadeCharacter) -> None:
    place, most = locked.place, locked.settings.made_characters
    locked.access.require_admin(place, person, f"offer a {made.kind} to other channels")
    if not place.workspace:
        raise CommandError("This conversation belongs to no server. Make it in one of a server's channels.")
    reachable = await locked.tx.characters.within_reach(place.workspace_key, place.channel_key, place.audience)
    offered = [each.name for each in reachable if each.offered_to and each.kind == made.kind and each.id != made.id]
    withdraw = f"`{COMMAND_FOR[made.kind]} withdraw NAME`"
    if made.name in offered:
        raise CommandError(f"Another {made.kind} named {made.name} is on offer. End that first, with {withdraw}.")
    if len(offered) >= most:
        raise CommandError(f"A workspace may have {most} {made.kind}s on offer. Make room with {withdraw}.")
    await locked.tx.characters.offer(made.id, place.workspace_key)


async def _look_again(locked: LockedConversation) -> None:
    """The next event may be taken in this same transaction."""
    locked.characters = await locked.characters.at(locked.tx, locked.place)
