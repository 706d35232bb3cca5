"""What the panel area enters in the registry."""

from bot.conversation.commands import CommandKind
from bot.conversation.jobs import EvidenceSource
from bot.conversation.questions import Question
from bot.conversation.tasks import QueuedTask
from bot.panel.ballot import BallotQuestion
from bot.panel.pausing import PauseQuestion

COMMANDS: list[CommandKind] = []
TASKS: list[type[QueuedTask]] = []
QUESTIONS: list[type[Question]] = [BallotQuestion, PauseQuestion]
SOURCES: list[EvidenceSource] = []
