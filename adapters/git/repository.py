"""One repository at one commit, read from git's objects and never from a working tree.

An untrusted path only ever follows `--`, as a literal. An untrusted revision is turned into a hash by
`revisions`. Everything else that names an object is a hash that git gave us.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from adapters.git import revisions
from adapters.git.command import Output, git, git_by_content
from adapters.git.links import WebHost
from adapters.git.paths import shown, stored
from bot.ports.evidence import Changes, Commit, EvidenceError, Excerpt, Match

MAX_FILE_BYTES = 2_000_000
MAX_LINE_CHARS = 500  # of a line that a search found
MATCHES_PER_FILE = 3  # unless that one file is all that is searched
_MAX_ITEMS = 2000
_MAX_OUTPUT_BYTES = 8_000_000
_MAX_SEARCH_CHARS = 200
_MAX_SUBJECT_CHARS = 300
_COMMITS_OF_A_DIFF = 30
_MAX_PATHSPECS = 200  # git compares each with every file, and a command line has a limit
_SYMLINK, _SUBMODULE, _FOLDER = b"120000", b"160000", b"040000"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_UTF16_START = b"^(" + b"|".join(_UTF16_MARKS) + b")"
_NOT_UTF8 = b"[\xc0-\xff]([^\x80-\xbf]|$)|(^|[^\x80-\xff])[\x80-\xbf]"  # half of a sequence
_GREP_LINE = re.compile(rb"[0-9a-f]{40,64}:([^\0]+)\0(\d+)\0([^\n]*)(?:\n|\Z)")
_BLAME_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ \d+", re.M)
_LOG = ("log", "--no-show-signature", "--no-follow", "--no-color", "--no-notes", "--no-patch", "--encoding=UTF-8")
_COMMIT_FORMAT = "--format=%H%x00%as%x00%<(100,trunc)%aN%x00%B%x00"
_SAFE_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--find-renames")


@dataclass(frozen=True)
class _Entry:
    mode: bytes
    sha: str
    size: int

    @property
    def is_readable(self) -> bool:
        return self.mode not in (_SYMLINK, _SUBMODULE, _FOLDER) and self.size <= MAX_FILE_BYTES


@dataclass
class GitRepository:
    name: str
    commit: str
    folder: Path
    host: WebHost | None
    fetch_pull: Callable[[int], Awaitable[None]] | None = field(default=None, repr=False)  # None for a folder

    async def entries(self, folder: str, limit: int) -> list[str]:
        path, limit = stored(folder), _clamp(limit)
        output = await self._git(
            "ls-tree", "-z", "--full-tree", self.commit, "--", *([path + b"/"] if path else []), max_bytes=1200 * limit
        )
        records = [record.split(b"\t", 1) for record in output.data.split(b"\0")[:-1][:limit]]
        if path and (not records or records[0][1].rstrip(b"/") == path):
            self._refuse_links(await self._entry(path), path)
            raise EvidenceError(f"{shown(path)} is a file, not a folder.")
        return [shown(name) + ("/" if about.startswith(_FOLDER) else "") for about, name in records]

    async def read(self, path: str, first_line: int, limit: int) -> Excerpt:
        raw_path = stored(path)
        path = shown(raw_path)
        entry = await self._entry(raw_path) if raw_path else None
        if entry is None or entry.mode == _FOLDER:
            raise EvidenceError(f"{path or 'The root'} is a folder. List it instead.")
        self._refuse_links(entry, raw_path)
        if entry.size > MAX_FILE_BYTES:
            raise EvidenceError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, too large to read. Search it instead.")
        lines = await asyncio.to_thread(_lines, path, await self._blob(entry))
        first_line = max(1, first_line)
        if first_line > max(1, len(lines)):
            raise EvidenceError(f"{path} has only {len(lines)} lines.")
        wanted = lines[first_line - 1 : first_line - 1 + _clamp(limit)]
        return Excerpt(path, first_line, tuple(wanted), len(lines))

    async def search(self, text: str, folder: str, limit: int) -> list[Match]:
        _require_one_line(text)
        path, limit = stored(folder), _clamp(limit)
        per_file = MATCHES_PER_FILE
        if path:
            entry = await self._entry(path)
            self._refuse_links(entry, path)
            if entry.is_readable:  # decoded as `read` does, whereas git compares bytes
                return await asyncio.to_thread(_search_file, shown(path), await self._blob(entry), text, limit)
            per_file = MATCHES_PER_FILE if entry.mode == _FOLDER else limit
        output = await git_by_content(
            self.folder,
            *("grep", "--fixed-strings", "--ignore-case", "-I", "--null", "--line-number", "--full-name"),
            *("--no-color", "--no-column", "--no-textconv", "--no-recurse-submodules"),
            *(f"--max-count={per_file + 1}", "-e", text.encode(errors="replace"), self.commit, "--"),
            *([path] if path else []),
            max_bytes=_MAX_OUTPUT_BYTES,
            max_lines=2 * limit,
        )
        if output.status == 129:
            raise EvidenceError("Searching needs git 2.38 or later. The operator should upgrade it.")
        if output.status not in (0, 1):  # 1 is for no match
            raise self._unreadable()
        matches = []
        for name, group in groupby(_GREP_LINE.findall(output.data)[: 2 * limit], key=lambda found: found[0]):
            lines = list(group)
            for count, (_, number, line) in enumerate(lines[:per_file], 1):
                around = _around(line.decode(errors="replace").removesuffix("\r"), text)
                matches.append(Match(shown(name), int(number), around, has_more=count == per_file < len(lines)))
        return matches[:limit]

    async def files_matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        raw_paths = [stored(path) for path in paths]
        found = await self._files("--text", pattern.encode(), raw_paths)
        if len(paths) == 1 and not found and (data := await self._utf16(raw_paths[0])):
            return [shown(raw_paths[0])] if await asyncio.to_thread(re.search, pattern, _decode(data), re.M) else []
        return found

    async def unsearched(self, text: str, folder: str) -> list[str]:
        path = stored(folder)
        if path and (await self._entry(path)).is_readable:
            return []
        # The mark can also follow a line feed by chance, so a large binary file may be named too.
        wide = await self._files("--text", _UTF16_START, [path])
        return wide if text.isascii() else sorted({*wide, *await self._files("-I", _NOT_UTF8, [path])})

    async def paths(self, folder: str) -> list[str]:
        output = await self._git("ls-tree", "-r", "-z", "--name-only", "--full-tree", self.commit, *_only(folder))
        return await asyncio.to_thread(lambda: [shown(path) for path in output.data.split(b"\0")[:-1]])

    async def log(self, path: str, limit: int) -> list[Commit]:
        return await self.commits(path, limit)

    async def commits(self, path: str, limit: int, *, skip: int = 0, text: str = "") -> list[Commit]:
        options: list[str | bytes] = [f"--max-count={_clamp(limit)}", f"--skip={max(0, min(skip, 10**9))}"]
        if text:
            _require_one_line(text)
            options += ["--fixed-strings", "--regexp-ignore-case", b"--grep=" + text.encode(errors="replace")]
        commits = await self._log(*options, self.commit, *_only(path))
        if not (commits or skip or text):
            raise await self.absence(f"{shown(stored(path))} has never been in {self.name}.")
        return commits

    async def blame(self, path: str, first_line: int, last_line: int) -> list[Commit]:
        data = await self._utf16(stored(path))
        if data.count(b"\n") != _decode(data).count("\n"):  # half of a letter such as 上 is a line feed to git
            raise EvidenceError(f"git miscounts the lines of {path}, which is in UTF-16. Read its log instead.")
        output = await self._git(
            *("blame", "--porcelain", "--no-textconv", "--no-ignore-revs-file", "-w"),
            *(f"-L{first_line:d},{last_line:d}", self.commit, *_only(path)),
        )
        shas = [sha.decode() for sha in _BLAME_LINE.findall(output.data)]
        commits = {commit.sha: commit for commit in await self._log("--no-walk", *set(shas), "--")}
        if not commits.keys() >= set(shas):
            raise self._unreadable()
        return [commits[sha] for sha in shas]

    async def gap(self) -> str:
        if (await self._git("rev-parse", "--is-shallow-repository")).text.strip() != "true":
            return ""
        return (
            f"This copy of {self.name} is a shallow clone: older commits are missing, "
            "and its oldest commit is credited with all that they wrote."
        )

    async def absence(self, claim: str) -> EvidenceError:
        """For a claim that something is not in the history, which a shallow clone cannot know."""
        return EvidenceError(f"{claim} {await self.gap()}".strip())

    async def at(self, revision: str) -> "GitRepository":
        return replace(self, commit=(await revisions.resolve(self, revision)).sha)

    async def diff(self, branch: str, max_chars: int) -> str:
        await revisions.branch(self, branch)
        changes = await self.changes(branch, "", max_chars)
        if changes.is_cut:
            notice = "\n[The diff is cut short here.]"
            return changes.patch[: max(0, max_chars - len(notice))] + notice
        return changes.patch or f"That branch has no changes that the current commit of {self.name} lacks."

    async def changes(self, revision: str, path: str, max_chars: int) -> Changes:
        base, tip = await revisions.ends_of(self, revision)
        max_chars = max(0, min(max_chars, _MAX_OUTPUT_BYTES // 4))
        # A file that is marked `-diff`, such as a lock file, would bury the rest unless it is asked for.
        output = await (git_by_content if path else git)(
            self.folder,
            *("diff-tree", "-r", "--patch", "--stat=120", "--stat-count=50", *_SAFE_DIFF, "--no-commit-id"),
            *((base, tip.sha) if base else ("--root", tip.sha)),
            *_only(path),
            max_bytes=4 * max_chars,
        )
        if output.status:
            raise self._unreadable()
        span = f"{base}..{tip.sha}" if base else tip.sha
        commits = await self._log(f"--max-count={_COMMITS_OF_A_DIFF}", span, "--")
        unlisted = 0
        if len(commits) == _COMMITS_OF_A_DIFF:
            unlisted = int((await self._git("rev-list", "--count", span, "--")).text) - len(commits)
        patch = output.text
        is_cut = output.is_cut or len(patch) > max_chars
        return Changes(tip.sha, tuple(commits), patch[:max_chars], tip.kind, tip.note, is_cut, unlisted)

    def file_url(self, path: str, first_line: int, last_line: int) -> str:
        return self.host.file_url(self.commit, stored(path), first_line, last_line) if self.host else ""

    def commit_url(self, sha: str) -> str:
        return self.host.commit_url(sha) if self.host else ""

    async def _entry(self, path: bytes) -> _Entry:
        if not (entry := await self._find(path)):
            raise EvidenceError(f"{shown(path)} is not in {self.name}. Only committed files can be read.")
        return entry

    async def _find(self, path: bytes) -> _Entry | None:
        output = await self._git("ls-tree", "-z", "--long", "--full-tree", self.commit, "--", path)
        if not output.data:
            return None
        mode, _, sha, size = output.data.split(b"\t", 1)[0].split()
        return _Entry(mode, sha.decode(), int(size) if size.isdigit() else 0)

    async def _blob(self, entry: _Entry) -> bytes:
        return (await self._git("cat-file", "blob", entry.sha, max_bytes=MAX_FILE_BYTES)).data

    async def _utf16(self, path: bytes) -> bytes:
        """Empty unless the path is that of a file in UTF-16 which can be read."""
        entry = await self._find(path) if path else None
        data = await self._blob(entry) if entry and entry.is_readable else b""
        return data if data.startswith(_UTF16_MARKS) else b""

    async def _files(self, binaries: str, pattern: bytes, paths: Sequence[bytes]) -> list[str]:
        """Only names are asked for, so no number of matches and no length of line can hide a file."""
        output = await git_by_content(
            self.folder,
            *("grep", "--extended-regexp", binaries, "--files-with-matches", "--null", "--full-name", "--no-color"),
            *("--no-textconv", "--no-recurse-submodules", "-e", pattern, self.commit, "--"),
            *(paths if all(paths) and len(paths) <= _MAX_PATHSPECS else []),
            max_bytes=_MAX_OUTPUT_BYTES,
            as_bytes=True,
        )
        if output.status not in (0, 1) or output.is_cut:
            raise self._unreadable()
        return [shown(name.partition(b":")[2]) for name in output.data.split(b"\0")[:-1]]

    async def _log(self, *arguments: str | bytes) -> list[Commit]:
        fields = (await self._git(*_LOG, _COMMIT_FORMAT, *arguments)).text.split("\0")
        return [_commit(*map(str.strip, fields[start : start + 4])) for start in range(0, len(fields) - 4, 4)]

    async def _git(self, *arguments: str | bytes, max_bytes: int = _MAX_OUTPUT_BYTES) -> Output:
        output = await git(self.folder, *arguments, max_bytes=max_bytes)
        if output.status:
            raise self._unreadable()
        return output

    def _unreadable(self) -> EvidenceError:
        return EvidenceError(f"git could not read {self.name}. It may have been moved or damaged.")

    @staticmethod
    def _refuse_links(entry: _Entry, path: bytes) -> None:
        if kind := {_SYMLINK: "a symbolic link", _SUBMODULE: "a submodule"}.get(entry.mode):
            raise EvidenceError(f"{shown(path)} is {kind}, which is not followed.")


def _commit(sha: str, date: str, author: str, message: str) -> Commit:
    """Git's own subject runs to the first blank line, which may be the whole message."""
    subject, _, body = message.partition("\n")
    if len(subject) > _MAX_SUBJECT_CHARS:
        return Commit(sha, date, author, _clip(subject, _MAX_SUBJECT_CHARS), message)
    return Commit(sha, date, author, subject.strip(), body.strip())


def _only(path: str) -> list[str | bytes]:
    return ["--", raw] if (raw := stored(path)) else ["--"]


def _require_one_line(text: str) -> None:
    if not text.strip() or len(text) > _MAX_SEARCH_CHARS or set(text) & set("\0\r\n"):
        raise EvidenceError(f"Search for one line of text, of up to {_MAX_SEARCH_CHARS} characters.")


def _clamp(limit: int) -> int:
    return max(1, min(limit, _MAX_ITEMS))


def _lines(path: str, data: bytes) -> list[str]:
    if b"\0" in data[:8000] and not data.startswith(_UTF16_MARKS):
        raise EvidenceError(f"{path} is a binary file.")
    # Only a line feed ends a line, as for git and the web hosts: the numbers must agree with theirs.
    return [line.removesuffix("\r") for line in _decode(data).removesuffix("\n").split("\n")] if data else []


def _search_file(path: str, data: bytes, text: str, limit: int) -> list[Match]:
    sought = text.lower()
    found = [(number, line) for number, line in enumerate(_lines(path, data), 1) if sought in line.lower()]
    return [
        Match(path, number, _around(line, text), has_more=count == limit < len(found))
        for count, (number, line) in enumerate(found[:limit], 1)
    ]


def _decode(data: bytes) -> str:
    if data.startswith(_UTF16_MARKS):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Among every encoding there is, a few accents are too little to go on.
        from charset_normalizer import from_bytes

        guess = from_bytes(data[:65_536], cp_isolation=["cp1252", "cp1251", "cp932", "gb18030", "cp949"]).best()
        return data.decode(guess.encoding if guess else "utf-8", errors="replace")


def _clip(line: str, limit: int = MAX_LINE_CHARS) -> str:
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _around(line: str, text: str) -> str:
    """The part of a long line where the match is."""
    start = line.lower().find(text.lower()) - MAX_LINE_CHARS // 4
    return _clip("…" + line[start:] if len(line) > MAX_LINE_CHARS and start > 0 else line)
