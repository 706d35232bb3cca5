"""One linked repository as one reader has it: at one commit, without its secrets, and noting all that it shows."""

import asyncio
from collections.abc import Iterable

from bot.calls.toolbox import fitting
from bot.ports.evidence import Evidence, EvidenceError, Excerpt, Repository, RepositoryHistory
from bot.tools.pages import PAGE_CHARS, cut
from bot.tools.secrets import KEY_MARK, KEY_PATTERN, holds_private_key, is_secret, withheld
from panel_agents.citations import Ledger, Origin

LINE_CHARS = 8000  # a paragraph of prose is often one line
_KEYS_SOUGHT = 2000


class OpenedRepository:
    def __init__(
        self, evidence: Evidence, name: str, ledger: Ledger, *, refresh: bool = False, prefix: str = ""
    ) -> None:
        """`prefix` goes before every path that the reader is shown."""
        self.name = name
        self.prefix = prefix
        self.ledger = ledger
        self._evidence = evidence
        self._refresh = refresh
        self._opened: Repository | None = None
        self._secrets: dict[str, set[str]] = {}
        self._unsearched: dict[tuple[str, bool], list[str]] = {}

    async def repository(self) -> Repository:
        """Opened at first use, and then the same commit throughout."""
        self._opened = self._opened or await self._evidence.open(self.name, refresh=self._refresh)
        return self._opened

    async def history(self) -> RepositoryHistory:
        if not isinstance(repository := await self.repository(), RepositoryHistory):
            raise EvidenceError(f"Of {self.name}, only the current files, the latest commits and branches can be read.")
        return repository

    async def secrets_in(self, folder: str) -> set[str]:
        if folder not in self._secrets:
            repository = await self.repository()
            keys = await _files_with_keys(repository, folder)
            paths = await repository.paths(folder) if isinstance(repository, RepositoryHistory) else []
            self._secrets[folder] = await asyncio.to_thread(keys.union, filter(is_secret, paths))
        return self._secrets[folder]

    async def unsearched(self, text: str, folder: str) -> list[str]:
        repository, key = await self.repository(), (folder, text.isascii())
        if key not in self._unsearched and isinstance(repository, RepositoryHistory):
            self._unsearched[key] = await repository.unsearched(text, folder)
        return self._unsearched.get(key, [])

    async def numbered(
        self, repository: Repository, path: str, first_line: int, limit: int, line_chars: int = 0
    ) -> tuple[Excerpt, list[str]]:
        """With as many of its lines as make one result."""
        excerpt = await repository.read(path, max(first_line, 1), limit)
        if is_secret(excerpt.path) or await _files_with_keys(repository, excerpt.path):
            raise EvidenceError(withheld(self.prefix + excerpt.path))
        numbered = enumerate(excerpt.lines, excerpt.first_line)
        lines = [f"{number}: {cut(line, line_chars or LINE_CHARS)}" for number, line in numbered]
        return excerpt, lines[: fitting(lines, PAGE_CHARS)]

    def saw_lines(self, repository: Repository, path: str, first: int, last: int) -> None:
        is_on_main_line = self._opened is not None and repository.commit == self._opened.commit
        origin = Origin(self.name, repository.commit, path if is_on_main_line else "")
        self.ledger.saw_lines(
            self.prefix + path, first, last, lambda _, first, last: repository.file_url(path, first, last), origin
        )

    def saw_commits(self, repository: Repository, shas: Iterable[str]) -> None:
        for sha in shas:
            self.ledger.saw_commit(sha, repository.commit_url(sha), self.name)

    @staticmethod
    def line_count(first_line: int, last_line: int, usual: int) -> int:
        if 0 < last_line < first_line:
            raise EvidenceError("`last_line` comes before `first_line`.")
        return last_line - max(first_line, 1) + 1 if last_line > 0 else usual


async def _files_with_keys(repository: Repository, folder: str) -> set[str]:
    if isinstance(repository, RepositoryHistory):
        return set(await repository.files_matching(KEY_PATTERN, [folder]))
    marks = await repository.search(KEY_MARK, folder, _KEYS_SOUGHT)
    for path in {match.path for match in marks} - {folder}:  # a folder's search gives only a few lines of each file
        marks += await repository.search(KEY_MARK, path, _KEYS_SOUGHT)
    return {match.path for match in marks if holds_private_key(match.text)}
