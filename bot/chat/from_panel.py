"""What chat takes from a panel that passed a reply on to it. It is read afresh each time, and never stored."""

from dataclasses import dataclass

from bot.chat.attached import pictures_in
from bot.conversation.texts import TEXTS
from bot.ports.events import Attachment, Message
from panel_agents.log import Heard, Routed, Spoke
from panel_agents.panel import Panel
from panel_agents.transcript import clipped, discussion
from souls.profile import Profile


@dataclass(frozen=True)
class FromPanel:
    earlier_replies: tuple[str, ...] = ()  # those that were read together with the message
    discussion: str = ""  # shown just before the message
    pictures: tuple[Attachment, ...] = ()  # the question's


def from_panel(panel: Panel, message: Message, profile: Profile, *, is_work: bool) -> FromPanel:
    groups = (each for routed in panel.all(Routed) for each in panel.by_author([*routed.work, *routed.elsewhere]))
    together = next((each for each in groups if panel.replies_at(each)[-1].message_id == message.id), ())
    earlier = tuple(reply.whole_text for at in together[:-1] if isinstance(reply := panel.log[at], Heard))
    if not is_work:
        return FromPanel(earlier)
    return FromPanel(earlier, _discussion(panel, profile), tuple(pictures_in(panel.asked.files)))


def _discussion(panel: Panel, profile: Profile) -> str:
    """What the panel was given and what it said aloud, with the sources that each turn showed."""
    context = clipped(panel.framed.context, profile.prompt_chars // 4)
    cited = dict.fromkeys(source.reference for turn in panel.all(Spoke) for source in turn.sources)
    said = "\n\n".join(discussion(panel, profile.prompt_chars // 4))
    return TEXTS.render(
        "after-panel", question=panel.question, context=context, discussion=said, sources=", ".join(cited) or "none"
    )
