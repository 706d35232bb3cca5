"""What the context area enters in the registry."""

from bot.conversation.commands import CommandKind
from bot.conversation.jobs import EvidenceSource
from bot.conversation.questions import Question
from bot.conversation.tasks import QueuedTask
from bot.tools.history import offer_date

COMMANDS: list[CommandKind] = []
TASKS: list[type[QueuedTask]] = []
QUESTIONS: list[type[Question]] = []
SOURCES: list[EvidenceSource] = [offer_date]
