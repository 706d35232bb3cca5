"""Every command, kind of queued task, kind of question and source of evidence. A new one is entered here, once."""

from bot.chat.answer import Answer
from bot.chat.persona_exchange import WriteMemo
from bot.chat.soul_line import SoulLine
from bot.commands import (
    agent_soul,
    decided,
    decisions,
    export,
    forget,
    help,
    repo,
    reset,
    retry,
    status,
    stop,
    usage,
    voices,
)
from bot.conversation.commands import CommandSet
from bot.conversation.services import Registry
from bot.entries import context, evidence, panel, souls
from bot.entries import decisions as decisions_area
from bot.panel.mode import ModeQuestion
from bot.panel.opening import ReplaceQuestion
from bot.panel.topic import FindQuestion, TopicQuestion
from bot.ports.codec import Kinds
from bot.tools import history, repository

# In the order that `help` shows them.
_COMMANDS = (voices, agent_soul, help, status, usage, stop, retry, reset, export, decided, decisions, repo, forget)

_AREAS = (context, decisions_area, evidence, panel, souls)

REGISTRY = Registry(
    commands=CommandSet([module.COMMAND for module in _COMMANDS] + [each for area in _AREAS for each in area.COMMANDS]),
    tasks=Kinds(
        [Answer, SoulLine, FindQuestion, WriteMemo, forget.Forget, *(each for area in _AREAS for each in area.TASKS)]
    ),
    questions=Kinds(
        [
            ModeQuestion,
            agent_soul.SoulQuestion,
            TopicQuestion,
            ReplaceQuestion,
            forget.ForgetQuestion,
            *(each for area in _AREAS for each in area.QUESTIONS),
        ]
    ),
    sources=(history.offer, repository.offer, *(each for area in _AREAS for each in area.SOURCES)),
    after_recommendation=getattr(decisions_area, "AFTER_RECOMMENDATION", None),
)
