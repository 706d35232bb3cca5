"""Every command, kind of queued task, kind of question and source of evidence. A new one is entered here, once."""

from bot.chat.answer import Answer
from bot.chat.keeping import KeepGuestQuestion
from bot.chat.persona_exchange import WriteMemo
from bot.chat.soul_line import SoulLine
from bot.commands import (
    agent_soul,
    decided,
    decisions,
    export,
    forget,
    help,
    making,
    note,
    persona,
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
from bot.decisions import adopting, buttons, linking, listing, notes, notices, recall, reviews, watch
from bot.panel.ballot import BallotQuestion
from bot.panel.follow_up import hear_answer
from bot.panel.mode import ModeQuestion
from bot.panel.opening import ReplaceQuestion
from bot.panel.pausing import PauseQuestion
from bot.panel.topic import FindQuestion, TopicQuestion
from bot.ports.codec import Kinds
from bot.tools import history, on_demand, repository

# In the order that `help` shows them.
_COMMANDS = (
    *(voices, agent_soul),
    *(help, status, usage, stop, retry, reset),
    *(export, decided, decisions, note, repo, persona, forget),
)
_TASKS = (
    *(Answer, WriteMemo, SoulLine, agent_soul.FindSoul, making.MakeCharacter, FindQuestion, forget.Forget),
    *(listing.ListWithShared, notes.WeighNote, reviews.Review, watch.StartRound, watch.Round, notices.Notice),
    linking.LinkToCard,
)
_QUESTIONS = (
    *(ModeQuestion, TopicQuestion, ReplaceQuestion, PauseQuestion, BallotQuestion),
    *(agent_soul.SoulQuestion, making.KeepQuestion, KeepGuestQuestion, forget.ForgetQuestion),
    *(adopting.AdoptQuestion, adopting.OwnChoice, adopting.SentenceQuestion, buttons.DecisionQuestion),
)

REGISTRY = Registry(
    commands=CommandSet([module.COMMAND for module in _COMMANDS]),
    tasks=Kinds(_TASKS),
    questions=Kinds(_QUESTIONS),
    sources=(history.offer, repository.offer, history.offer_date, recall.offer, on_demand.pasted, on_demand.servers),
    after_recommendation=adopting.offer_to_adopt,
    after_work=hear_answer,
)
