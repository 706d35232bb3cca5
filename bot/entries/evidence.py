"""What the evidence area enters in the registry."""

from bot.conversation.commands import CommandKind
from bot.conversation.jobs import EvidenceSource
from bot.conversation.questions import Question
from bot.conversation.tasks import QueuedTask
from bot.tools import on_demand

COMMANDS: list[CommandKind] = []
TASKS: list[type[QueuedTask]] = []
QUESTIONS: list[type[Question]] = []
SOURCES: list[EvidenceSource] = [on_demand.pasted, on_demand.servers]
