"""What the decisions area enters in the registry."""

from bot.commands import note
from bot.conversation.commands import CommandKind
from bot.conversation.jobs import EvidenceSource
from bot.conversation.questions import Question
from bot.conversation.tasks import QueuedTask
from bot.decisions import recall
from bot.decisions.adopting import AdoptQuestion, OwnChoice, SentenceQuestion, offer_to_adopt
from bot.decisions.buttons import DecisionQuestion
from bot.decisions.listing import ListWithShared
from bot.decisions.notes import WeighNote
from bot.decisions.notices import Notice
from bot.decisions.reviews import Review
from bot.decisions.watch import Round, StartRound

COMMANDS: list[CommandKind] = [note.COMMAND]
TASKS: list[type[QueuedTask]] = [ListWithShared, WeighNote, Review, StartRound, Round, Notice]
QUESTIONS: list[type[Question]] = [AdoptQuestion, OwnChoice, SentenceQuestion, DecisionQuestion]
SOURCES: list[EvidenceSource] = [recall.offer]
AFTER_RECOMMENDATION = offer_to_adopt
