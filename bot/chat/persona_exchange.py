"""A talk with one persona, set out as a panel's log, so that the panel's weighing, audit and memo apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.calls.tool_loop import ask
from bot.chat.persona_choice import author_of
from bot.config.errors import StepError
from bot.conversation.jobs import Job
from bot.conversation.locked import LockedConversation
from bot.conversation.tasks import QueuedTask, finish
from panel_agents.drift import needs_audit
from panel_agents.log import (
    Asked,
    Call,
    Entry,
    Framed,
    Heard,
    Part,
    Routed,
    Seat,
    Source,
    Spoke,
    Teammate,
    Verdict,
    Weighed,
)
from panel_agents.memory import Memo, Memory
from panel_agents.panel import Panel
from panel_agents.personas import Persona
from panel_agents.tasks.judging import audit_task
from panel_agents.tasks.memo import memo_task, unwritten_memo
from panel_agents.tasks.prompting import Setting
from panel_agents.transcript import clipped, one_line
from storage.subjects.memos import FiledMemo
from storage.subjects.sessions import SessionLine

_LINES_READ = 40
_LONGEST_MESSAGE = 6000


def memo_group(session: int) -> int:
    """Memos are grouped by panel. A session's go under a number that no panel can have."""
    return -session


def exchange(persona: Persona, earlier: Sequence[SessionLine], reply: Heard, *after: Entry) -> tuple[Panel, int]:
    """The log, and the round in which `reply` is answered. `earlier` is the session before that reply."""
    own = [index for index, line in enumerate(earlier) if author_of(line.text, {persona.key: persona})]
    first = _spoken(earlier[own[0] - 1]) if own and own[0] else reply
    question = clipped(one_line(first.text), 1000)
    log: list[Entry] = [Asked(question, first.author), Framed(question, "", "", None, (Seat(persona.key, ""),), "")]
    log += [Spoke(Part.TURN, persona.key, persona.name, persona.role, _body(earlier[index])) for index in own[-2:]]
    log += [reply, Routed((len(log),), (Call(persona.key, Part.PROBE),), closes=False)]
    return Panel([*log, *after]), len(log) - 1


@dataclass(frozen=True)
class WriteMemo(QueuedTask):
    """After a persona's answer: audits it where a change of mind would be drift, and writes its memo."""

    persona: str
    person: str
    session: int
    length: int  # of the session, up to and including that answer
    verdict: Verdict | None
    found_something: bool  # it cited what it had not cited before
    kind: Literal["persona memo"] = "persona memo"

    @property
    def asker(self) -> str:
        return self.person

    async def run(self, job: Job, id: int) -> None:
        async with job.database.reading() as tx:
            start = max(self.length - _LINES_READ, 0)
            lines = (await tx.sessions.lines(self.session, start))[: self.length - start]
            identity = await tx.sessions.current_identity(job.place.key, 0) or job.characters.identity()
            members = job.characters.cast.members()
        persona, memo = members.get(self.persona), None
        if persona and len(lines) > 1 and author_of(lines[-1].text, members) == persona:
            memo = await self._write(job, persona, lines, Setting(Panel([]), members, identity, job.profile))
        async with job.commit() as locked:
            await finish(locked, id)
            if memo:
                filed = FiledMemo(locked.place.audience, self.persona, memo, locked.now)
                await locked.tx.memos.append(locked.place.channel_key, memo_group(self.session), filed)

    async def fail(self, locked: LockedConversation, id: int, cause: str) -> None:
        await finish(locked, id)

    async def _write(self, job: Job, persona: Persona, lines: list[SessionLine], blank: Setting) -> Memo:
        panel, round = exchange(persona, lines[:-2], _spoken(lines[-2]))
        sources = (Source("new", "new"),) if self.found_something else ()
        log = [*panel.log, *([Weighed(round, persona.key, self.verdict, "")] if self.verdict else [])]
        log.append(Spoke(Part.PROBE, persona.key, persona.name, persona.role, _body(lines[-1]), sources, round))
        try:
            if needs_audit(Panel(log), round, persona.key):
                log.append(await ask(job.client, audit_task(replace(blank, panel=Panel(log)), round, persona.key)))
            return await ask(job.client, memo_task(replace(blank, panel=Panel(log)), persona, Memory(), round))
        except StepError as error:
            return unwritten_memo(Panel(log), persona.key, round, str(error))


def _body(line: SessionLine) -> str:
    return line.text.partition("\n")[2]


def _spoken(line: SessionLine) -> Heard:
    """A teammate's line without its label and its quotation marks."""
    label, _, rest = line.text.partition("** *(Teammate)*\n")
    text = "\n".join(row.removeprefix("> ") for row in clipped(rest or label, _LONGEST_MESSAGE).splitlines())
    return Heard(Teammate("", label.rpartition("**")[2] if rest else ""), text, line.sent_at)
