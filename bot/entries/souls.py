"""What the souls area enters in the registry."""

from bot.chat.keeping import KeepGuestQuestion
from bot.commands import persona
from bot.commands.agent_soul import FindSoul
from bot.commands.making import KeepQuestion, MakeCharacter
from bot.conversation.commands import CommandKind
from bot.conversation.jobs import EvidenceSource
from bot.conversation.questions import Question
from bot.conversation.tasks import QueuedTask

COMMANDS: list[CommandKind] = [persona.COMMAND]
TASKS: list[type[QueuedTask]] = [FindSoul, MakeCharacter]
QUESTIONS: list[type[Question]] = [KeepQuestion, KeepGuestQuestion]
SOURCES: list[EvidenceSource] = []
