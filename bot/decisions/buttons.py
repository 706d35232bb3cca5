"""The buttons under a decision, its review and its notices. Each has a typed twin: `decisions 12 undo`."""

from dataclasses import dataclass
from typing import Literal

from bot.conversation.locked import LockedConversation
from bot.conversation.questions import OPENS_FORM, Question
from bot.decisions.details import LONGEST_DECISION
from bot.ports.events import Message, Press
from bot.ports.posts import Button, Field, Form

UNDO = Button("Undo", "undo")
DETACH = Button("Detach from the panel", "detach")
ADD_DETAILS = Button("Add details", f"details{OPENS_FORM}")
SHARE = Button("Share with other channels", "share")
UNSHARE = Button("Stop sharing", "unshare")
HELD_UP = Button("It held up", "held")
WAS_CHANGED = Button("It was changed", f"changed{OPENS_FORM}")
LOOK_AGAIN = Button("Look again", "again")
EXPECTED = Button("Expected", "expected")
UNWATCH = Button("Stop watching", "unwatch")
SUPERSEDES = "supersedes-"  # and a decision's number

_OPTIONAL = (
    Field("why", "Why", is_required=False),
    Field("dissent", "Who disagreed, and why", is_required=False),
    Field("reopen", "What would reopen it", is_required=False),
    Field("revisit", "Revisit when? Such as: in March", is_required=False, longest=100),
)
CHOICE_FORM = Form("What the team chose", (Field("text", "The decision", longest=LONGEST_DECISION), *_OPTIONAL))
_DETAILS_FORM = Form("Add details", (*_OPTIONAL, Field("owner", "Owner", (Button("Me", "me"),), is_required=False)))


@dataclass(frozen=True)
class DecisionQuestion(Question):
    decision: int
    kind: Literal["decision"] = "decision"

    def form(self, choice: str) -> Form | None:
        return {ADD_DETAILS.value: _DETAILS_FORM, WAS_CHANGED.value: CHOICE_FORM}.get(choice)

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        # An action posts these buttons again, so its module has to import this one.
        from bot.decisions.actions import take_press

        assert isinstance(answer, Press)
        await take_press(locked, answer, id, self.decision, choice)

    async def lost(self, locked: LockedConversation, id: int) -> None:
        from bot.decisions.recording import ask_in_channel

        await ask_in_channel(locked, id)
