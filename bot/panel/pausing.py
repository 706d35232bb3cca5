"""Calling the team to the pause, and the buttons that end it or keep it open."""

from dataclasses import dataclass
from typing import Literal

from bot.config.errors import CommandError
from bot.conversation.locked import LockedConversation
from bot.conversation.questions import TOO_LATE, Question, attach, post_name
from bot.panel import wording
from bot.panel.ballot import tally
from bot.panel.stored import StoredPanel, current_panel
from bot.ports.events import Message, Press
from bot.ports.posts import Button, Post
from panel_agents.log import Heard, Intent, PausePosted, TeamCalled, Teammate
from panel_agents.panel import Phase
from panel_agents.pause import gate_of, shut_gate


@dataclass(frozen=True)
class PauseQuestion(Question):
    panel: int
    kind: Literal["pause"] = "pause"

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        locked.access.require_panel_user(locked.place, answer.author)
        stored = await current_panel(locked)
        posted = stored.panel.last(PausePosted) if stored and stored.id == self.panel else None
        if not (stored and posted and stored.panel.phase is Phase.PAUSED and choice in (Intent.GO_ON, Intent.HOLD)):
            raise CommandError(TOO_LATE)
        gate, lines = shut_gate(stored.panel, locked.now), stored.panel.lines
        is_keeper = not gate or any(locked.access.may_stop(answer.author, keeper.id) for keeper in gate.keepers)
        if gate and choice == Intent.GO_ON and not is_keeper:
            raise CommandError(lines("only-keepers", names=wording.names_of(gate.keepers, lines, "or")))
        # A press cannot have come before the pause, whatever the platform's clocks say.
        sent_at = max(answer.at, posted.sent_at + 0.001)
        await stored.append(Heard(Teammate(answer.author.id, answer.author.name), "", sent_at, button=Intent(choice)))


async def call_team(locked: LockedConversation, stored: StoredPanel) -> None:
    """Follows the facilitator's pause. It has no draft, so no persona meets the ballot's tally in history."""
    panel, lines = stored.panel, stored.panel.lines
    gate, _ = gate_of(panel, locked.now)
    post = Post(
        "\n\n".join(filter(None, [lines("over-to-you"), tally(panel)])),
        ping=panel.asked.asker.id,
        also_ping=tuple(person.id for person in gate.people) if gate else (),
    )
    await post_with_buttons(locked, stored, post)


async def post_with_buttons(locked: LockedConversation, stored: StoredPanel, post: Post) -> None:
    lines = stored.panel.lines
    buttons = (Button(lines("button-close"), Intent.GO_ON), Button(lines("button-hold"), Intent.HOLD))
    id, post = await attach(locked, PauseQuestion(stored.id), post, buttons)
    await stored.post(post, name=post_name(id))
    await stored.append(TeamCalled(id))
