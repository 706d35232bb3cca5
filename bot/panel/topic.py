"""A panel with no typed question: take the chosen message, find one in the recent talk, or else ask for it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from bot.calls.tool_loop import ask
from bot.config.errors import CommandError
from bot.conversation import questions, session
from bot.conversation.excerpts import note_reading
from bot.conversation.history import as_text
from bot.conversation.jobs import Job
from bot.conversation.locked import LockedConversation
from bot.conversation.tasks import QueuedTask, finish
from bot.panel.opening import request_panel
from bot.panel.request import PanelRequest, check_length, read_request
from bot.ports.events import Command, Message, Press
from bot.ports.posts import Post
from panel_agents.lines import ENGLISH
from panel_agents.tasks.framing import question_task
from souls.document import slug

_RESPONSES = re.compile(r"^\[(?:Reactions|Thread): .*\]$", re.M)  # as the adapters end a message's `embedded`


def question_of(message: Message) -> str:
    """Without what others have added to the message. A count of reactions would press on every persona."""
    return replace(message, embedded=_RESPONSES.sub("", message.embedded).strip()).whole_text.strip()


async def request_about(locked: LockedConversation, command: Command, about: Message) -> tuple[Command, PanelRequest]:
    """The message is the question as it stands: its author typed no flags for us."""
    question = question_of(about)
    if about.ours:  # what is on screen may be a soul's words or a tally, which no persona is shown
        post = await locked.tx.posted.get(locked.key, about.id)
        if not (post and post.draft):
            raise CommandError("That is a notice of mine. Choose a person's message or an answer, or use `/voices`.")
        question = post.draft
    check_length(question)
    return replace(command, attachments=about.attachments), PanelRequest(question, is_by_a_model=about.ours)


@dataclass(frozen=True)
class FindQuestion(QueuedTask):
    command: Command
    request: PanelRequest
    kind: Literal["find question"] = "find question"
    is_stoppable = True

    @property
    def asker(self) -> str:
        return self.command.author.id

    async def run(self, job: Job, id: int) -> None:
        async with job.database.reading() as tx:
            conversation = await tx.conversations.get(job.place.key)
        question, began, about = "", job.clock(), self.command.about
        until, before = (about.at, about.id) if about else (self.command.at, "")
        if talk := await job.history.recent(job.place, until, conversation.reset_at if conversation else 0, before):
            text = as_text(talk, 1500 if job.profile.short_prompts else 12_000)
            await note_reading(job, talk, began)
            question = await ask(job.client, question_task(await session.identity_for(job), text))
        async with job.commit() as locked:
            await finish(locked, id)
            if question:
                await request_panel(locked, self.command, replace(self.request, question=question, is_by_a_model=True))
            else:
                text = ENGLISH("what-to-discuss")
                topic = TopicQuestion(self.command, self.request)
                await questions.ask(locked, topic, Post(text, private_to=self.asker), in_answer_to=self.command)

    async def fail(self, locked: LockedConversation, id: int, cause: str) -> None:
        await finish(locked, id)
        await locked.tell(self.command, cause)


@dataclass(frozen=True)
class TopicQuestion(questions.Question):
    command: Command
    request: PanelRequest
    kind: Literal["topic"] = "topic"
    typed_seconds = 300

    @property
    def asked_of(self) -> str:
        return self.command.author.id

    async def choose(self, locked: LockedConversation, answer: Message | Press, id: int, choice: str) -> None:
        raise CommandError("Type the question as your next message.")

    async def read_typed(self, locked: LockedConversation, message: Message, id: int) -> bool:
        if not slug(message.whole_text):
            return False
        if slug(message.text) in ("cancel", "never-mind", "nevermind"):
            await locked.tell(message, ENGLISH("no-panel"))
        else:
            files = (*self.command.attachments, *message.attachments)
            command = replace(self.command, token="", message_id=message.id, attachments=files)
            await request_panel(locked, command, self._completed(locked, message))
        await questions.settle(locked, id)
        return True

    def _completed(self, locked: LockedConversation, message: Message) -> PanelRequest:
        """Flags that come with the question are added to those of the command, and win over them."""
        typed = replace(self.command, text=message.text, options={}, mentioned=message.mentioned)
        given = read_request(typed, locked.characters.cast.members())
        if not given.question and message.embedded:  # a forwarded message, which holds no flags of ours
            check_length(message.embedded)
            given = replace(given, question=message.embedded)
        if not given.question:
            raise CommandError("That has flags and no question. Ask again with `/voices` and both.")
        return replace(self.request, **{name: value for name, value in vars(given).items() if value})
