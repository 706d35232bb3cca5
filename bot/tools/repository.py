"""Reading the channel's repositories. A model chooses among those that are linked, and never any other.

Where a channel has several, every path starts with a repository's name, as if each were a folder.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from bot.calls.toolbox import Handler, fitting
from bot.conversation.jobs import Job
from bot.conversation.texts import TEXTS
from bot.ports.evidence import EvidenceError
from bot.ports.tools import Offer, Reader
from bot.tools.commits import CommitTools, ReadBlame, ReadDiff, ReadLog
from bot.tools.opened import OpenedRepository
from bot.tools.pages import PAGE_CHARS
from bot.tools.secrets import is_secret
from panel_agents.citations import Ledger
from panel_agents.transcript import clipped, listed

_ENTRIES = 200
_LINES = 250
_MATCHES = 40
_MATCH_CHARS = 500
_FILES_NAMED = 10


class ListFiles(BaseModel):
    """List one folder of the team's repository. Folders end in a slash."""

    folder: str = Field(default="", description="Empty for the top.")


class ReadFile(BaseModel):
    """Read numbered lines of a committed file. Cite them as path:first-last."""

    path: str
    first_line: int = 1
    last_line: int = Field(default=0, description="0 for as many as fit.")
    revision: str = Field(default="", description="A branch, tag, commit or pull/N/head. Empty for the main line.")


class SearchCode(BaseModel):
    """Find lines that contain a literal text, in any letter case. Cite one as path:line, or read around it."""

    text: str = Field(min_length=2)
    folder: str = Field(default="", description="A folder or one file. Empty for everywhere.")


class RepositoryTools(OpenedRepository):
    def handlers(self) -> list[Handler[Any]]:
        commits = CommitTools(self)
        return [
            Handler("list_files", ListFiles, self._list),
            Handler("read_file", ReadFile, self._read),
            Handler("search_code", SearchCode, self.search),
            Handler("read_log", ReadLog, commits.log),
            Handler("read_diff", ReadDiff, commits.diff),
            Handler("read_blame", ReadBlame, commits.blame),
        ]

    async def excerpt(self, path: str, first_line: int, limit: int, line_chars: int = 0, revision: str = "") -> str:
        repository = await (await self.history()).at(revision) if revision else await self.repository()
        excerpt, lines = await self.numbered(repository, path, first_line, limit, line_chars)
        path = self.prefix + excerpt.path
        if not lines:
            return f"{path} has {excerpt.total_lines} lines."
        last = excerpt.first_line + len(lines) - 1
        self.saw_lines(repository, excerpt.path, excerpt.first_line, last)
        return "\n".join([f"{path}:{excerpt.first_line}-{last} (of {excerpt.total_lines} lines)", *lines])

    async def search(self, arguments: SearchCode, room: int = PAGE_CHARS) -> str:
        repository = await self.repository()
        found, secrets, unsearched = await asyncio.gather(
            repository.search(arguments.text, arguments.folder, 2 * _MATCHES),
            self.secrets_in(arguments.folder),
            self.unsearched(arguments.text, arguments.folder),
        )
        gaps = [f"(Withheld as secrets, and not searched: {self._named(sorted(secrets))}.)"] if secrets else []
        if others := [path for path in unsearched if path not in secrets]:
            gaps.append(f"(Not in UTF-8, and not searched: {self._named(others)}. Search or read each on its own.)")
        # A secret file is named whether it matches or not, or its text could be found out by guessing.
        found = [match for match in found if match.path not in secrets and not is_secret(match.path)]
        lines = [f"{self.prefix}{each.path}:{each.line}: {clipped(each.text.strip(), _MATCH_CHARS)}" for each in found]
        count = min(fitting(lines, room - sum(map(len, gaps))), _MATCHES)
        for match in found[:count]:
            self.saw_lines(repository, match.path, match.line, match.line)
        notes = ["(There are more. Narrow the search.)"] if count < len(found) else []
        if fuller := [match.path for match in found[:count] if match.has_more]:
            notes.append(f"(More lines match in {self._named(fuller)}. Search one file to see them.)")
        return "\n".join([*(lines[:count] or ["No line matches."]), *notes, *gaps])

    def _named(self, paths: Sequence[str]) -> str:
        rest = [f"{len(paths) - _FILES_NAMED} more"] if len(paths) > _FILES_NAMED else []
        return listed([*(self.prefix + path for path in paths[:_FILES_NAMED]), *rest])

    async def _list(self, arguments: ListFiles) -> str:
        paths = await (await self.repository()).entries(arguments.folder, _ENTRIES + 1)
        entries = [f"{self.prefix}{path}{' (withheld as a secret)' if is_secret(path) else ''}" for path in paths]
        shown = entries[: min(fitting(entries), _ENTRIES)]
        more = ["(There are more. Search, or list a subfolder.)"] if len(shown) < len(entries) else []
        return "\n".join([*shown, *more]) or "The folder is empty."

    async def _read(self, arguments: ReadFile) -> str:
        count = self.line_count(arguments.first_line, arguments.last_line, _LINES)
        return await self.excerpt(arguments.path, arguments.first_line, count, revision=arguments.revision)


class _SeveralRepositories:
    def __init__(self, linked: Sequence[RepositoryTools]) -> None:
        self._linked = {tools.name: tools for tools in linked}
        self._handlers = {tools.name: {each.name: each for each in tools.handlers()} for tools in linked}

    def handlers(self) -> list[Handler[Any]]:
        first, *_ = self._handlers.values()
        return [replace(handler, run=self._routed(name)) for name, handler in first.items()]

    def _routed(self, tool: str) -> Callable[[BaseModel], Awaitable[str]]:
        async def run(arguments: BaseModel) -> str:
            field = "folder" if isinstance(arguments, ListFiles | SearchCode) else "path"
            name, _, path = getattr(arguments, field).removeprefix(".").strip("/").partition("/")
            if name in self._handlers:
                return await self._handlers[name][tool].run(arguments.model_copy(update={field: path}))
            if not name and isinstance(arguments, ListFiles):
                return "\n".join(tools.prefix for tools in self._linked.values())
            if not name and isinstance(arguments, SearchCode):
                return "\n\n".join([await self._search(tools, arguments) for tools in self._linked.values()])
            raise EvidenceError(f"Start `{field}` with a repository's name: {listed(list(self._linked), 'or')}.")

        return run

    async def _search(self, tools: RepositoryTools, arguments: SearchCode) -> str:
        try:
            return f"In {tools.name}:\n{await tools.search(arguments, PAGE_CHARS // len(self._linked))}"
        except EvidenceError as error:
            return str(error)


async def linked_names(job: Job) -> tuple[str, ...]:
    if not job.repositories.evidence.names:
        return ()
    async with job.database.reading() as tx:
        return job.repositories.linked(await tx.channels.get(job.place.channel_key))


async def linked_tools(job: Job, ledger: Ledger, *, refresh: bool = False) -> list[RepositoryTools]:
    names, evidence = await linked_names(job), job.repositories.evidence
    return [
        RepositoryTools(evidence, name, ledger, refresh=refresh, prefix=f"{name}/" if len(names) > 1 else "")
        for name in names
    ]


async def refresh_linked(job: Job) -> list[str]:
    """A panel fetches once, when it is framed, so that all of its researchers read the same commits."""

    async def refresh(name: str) -> str:
        try:
            await job.repositories.evidence.open(name, refresh=True)
        except EvidenceError as error:
            return f"{error} The panel goes on without the repository."
        return ""

    return list(filter(None, await asyncio.gather(*map(refresh, await linked_names(job)))))


async def offer(job: Job, reader: Reader) -> Offer:
    linked = await linked_tools(job, reader.ledger, refresh=not reader.panel) if job.profile.tools else []
    if not linked:
        return Offer()
    if len(linked) == 1:
        return Offer(linked[0].handlers(), TEXTS.render("repository", name=linked[0].name))
    names = listed([f'"{tools.name}"' for tools in linked])
    return Offer(
        _SeveralRepositories(linked).handlers(), TEXTS.render("repositories", names=names, first=linked[0].name)
    )
