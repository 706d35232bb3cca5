"""The assistant's answer to a request for work joins the discussion, since the team will speak of it."""

import hashlib

from bot.conversation.history import LONGEST_MESSAGE
from bot.conversation.locked import LockedConversation
from bot.files.documents import abridged
from bot.panel.stored import current_panel
from panel_agents.log import Heard, Teammate

_ASSISTANT = Teammate("", "The assistant")


async def hear_answer(locked: LockedConversation, panel: int, draft: str) -> None:
    """Like another app's message, it moves nothing."""
    stored = await current_panel(locked)
    if stored and stored.id == panel and draft.strip():
        text = abridged(draft, LONGEST_MESSAGE)
        await stored.append(Heard(_ASSISTANT, text, locked.now, answer_id(draft), is_app=True))


def answer_id(draft: str) -> str:
    """Stands for the id of its message, which it gets only when it is posted."""
    return f"answer-{hashlib.sha256(draft.encode(errors='replace')).hexdigest()[:16]}"
