"""The boundary with the team's repositories. Only committed content can be reached, and every result is bounded."""

from dataclasses import dataclass
from typing import Protocol


class EvidenceError(Exception):
    """The message is fit for a model or a chat: it names no folder of the host and no credential."""


@dataclass(frozen=True)
class Excerpt:
    path: str
    first_line: int  # counted from 1
    lines: tuple[str, ...]
    total_lines: int


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Commit:
    sha: str
    date: str  # YYYY-MM-DD
    author: str
    subject: str


class Repository(Protocol):
    """One repository at one commit. Arguments come from a model and are never trusted."""

    name: str
    commit: str

    async def entries(self, folder: str, limit: int) -> list[str]:
        """The paths directly in a folder (empty for the root). Those of folders end in `/`."""

    async def read(self, path: str, first_line: int, limit: int) -> Excerpt: ...

    async def search(self, text: str, folder: str, limit: int) -> list[Match]:
        """Lines that hold `text` literally, in any case; only a few from each file, unless `folder` is one file."""

    async def log(self, path: str, limit: int) -> list[Commit]:
        """Newest first; of the whole repository if `path` is empty."""

    async def diff(self, branch: str, max_chars: int) -> str:
        """What a branch changed since it left this commit's line. Says so where it is cut short."""

    def file_url(self, path: str, first_line: int, last_line: int) -> str:
        """A permanent link, or empty if the repository has no known web host."""

    def commit_url(self, sha: str) -> str: ...


class Evidence(Protocol):
    names: tuple[str, ...]  # the repositories that the operator has named

    async def open(self, name: str, *, refresh: bool = False) -> Repository:
        """A remote repository is cloned on first use. If a refresh fails, the last copy serves."""
