"""Reading the channel's repository. A model chooses paths inside it, never which repository."""

from typing import Any

from pydantic import BaseModel, Field

from bot.calls.toolbox import RESULT_CHARS, Handler, fitting
from bot.conversation.jobs import Job
from bot.conversation.texts import TEXTS
from bot.ports.evidence import Evidence, Repository
from bot.ports.tools import Offer, Reader
from panel_agents.citations import Ledger
from panel_agents.log import Source
from panel_agents.transcript import clipped

_ENTRIES = 200
_LINES = 250
_MATCHES = 40
_COMMITS = 25
_LINE_CHARS = 400


class ListFiles(BaseModel):
    """List one folder of the team's repository. Folders end in a slash."""

    folder: str = Field(default="", description="Empty for the top.")


class ReadFile(BaseModel):
    """Read numbered lines of a committed file. Cite them as path:first-last."""

    path: str
    first_line: int = 1


class SearchCode(BaseModel):
    """Find lines that contain a literal text, in any letter case. Cite one as path:line, or read around it."""

    text: str = Field(min_length=2)
    folder: str = Field(default="", description="A folder or one file. Empty for the whole repository.")


class ReadLog(BaseModel):
    """The latest commits, of the repository or of one path. Cite one as commit:SHA."""

    path: str = ""


class ReadDiff(BaseModel):
    """What a named branch has changed, against the main line. Cite it as branch:NAME."""

    branch: str


class RepositoryTools:
    def __init__(self, evidence: Evidence, name: str, ledger: Ledger, *, refresh: bool = False) -> None:
        self._evidence = evidence
        self._name = name
        self._ledger = ledger
        self._refresh = refresh
        self._opened: Repository | None = None

    def handlers(self) -> list[Handler[Any]]:
        return [
            Handler("list_files", ListFiles, self._list),
            Handler("read_file", ReadFile, self._read),
            Handler("search_code", SearchCode, self._search),
            Handler("read_log", ReadLog, self._log),
            Handler("read_diff", ReadDiff, self._diff),
        ]

    async def repository(self) -> Repository:
        """Opened at first use, and then the same commit throughout."""
        self._opened = self._opened or await self._evidence.open(self._name, refresh=self._refresh)
        return self._opened

    async def excerpt(self, path: str, first_line: int, limit: int, line_chars: int = _LINE_CHARS) -> str:
        repository = await self.repository()
        excerpt = await repository.read(path, max(first_line, 1), limit)
        lines = [
            f"{number}: {clipped(line, line_chars)}" for number, line in enumerate(excerpt.lines, excerpt.first_line)
        ]
        lines = lines[: fitting(lines)]
        if not lines:
            return f"{excerpt.path} has {excerpt.total_lines} lines."
        last = excerpt.first_line + len(lines) - 1
        self._ledger.saw_lines(excerpt.path, excerpt.first_line, last, repository.file_url)
        return "\n".join([f"{excerpt.path}:{excerpt.first_line}-{last} (of {excerpt.total_lines} lines)", *lines])

    async def _list(self, arguments: ListFiles) -> str:
        entries = await (await self.repository()).entries(arguments.folder, _ENTRIES + 1)
        shown = entries[: min(fitting(entries), _ENTRIES)]
        more = ["(There are more. Search, or list a subfolder.)"] if len(shown) < len(entries) else []
        return "\n".join([*shown, *more]) or "The folder is empty."

    async def _read(self, arguments: ReadFile) -> str:
        return await self.excerpt(arguments.path, arguments.first_line, _LINES)

    async def _search(self, arguments: SearchCode) -> str:
        repository = await self.repository()
        matches = await repository.search(arguments.text, arguments.folder, _MATCHES)
        lines = [f"{match.path}:{match.line}: {clipped(match.text.strip(), 200)}" for match in matches]
        lines = lines[: fitting(lines)]
        for match in matches[: len(lines)]:
            self._ledger.saw_lines(match.path, match.line, match.line, repository.file_url)
        more = ["(There may be more. Narrow the search.)"] if len(matches) >= _MATCHES else []
        if any(match.path != arguments.folder for match in matches):
            more.append("(Only the first few lines of each file are shown. Search one file to see the rest.)")
        return "\n".join([*lines, *more]) or "No line matches."

    async def _log(self, arguments: ReadLog) -> str:
        repository = await self.repository()
        commits = await repository.log(arguments.path, _COMMITS)
        for commit in commits:
            self._ledger.saw_commit(commit.sha, repository.commit_url(commit.sha))
        lines = [clipped(f"commit:{each.sha[:10]} {each.date} {each.author}: {each.subject}", 300) for each in commits]
        return "\n".join(lines) or "No commit touches that path."

    async def _diff(self, arguments: ReadDiff) -> str:
        diff = await (await self.repository()).diff(arguments.branch, 3 * RESULT_CHARS)
        self._ledger.saw(Source(f"branch:{arguments.branch}", f"branch {arguments.branch}"))
        return diff or "The branch changes nothing."


async def offer(job: Job, reader: Reader) -> Offer:
    async with job.database.reading() as tx:
        name = job.repositories.linked_to(await tx.channels.get(job.place.channel_key))
    if not (name and job.profile.tools):
        return Offer()
    # A panel fetches once, when it is framed, so that all of its researchers read the same commit.
    tools = RepositoryTools(job.repositories.evidence, name, reader.ledger, refresh=not reader.panel)
    return Offer(tools.handlers(), TEXTS.render("repository", name=name))
