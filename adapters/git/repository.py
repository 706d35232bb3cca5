"""One repository at one commit, read from git's objects and never from a working tree.

An untrusted path only ever follows `--`, as a literal. An untrusted branch is only compared with the list of
branches. Everything else that names an object is a hash that git gave us.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from adapters.git.command import Output, git
from adapters.git.links import WebHost
from adapters.git.paths import shown, stored
from bot.ports.evidence import Commit, EvidenceError, Excerpt, Match

MAX_FILE_BYTES = 2_000_000
MAX_LINE_CHARS = 500
MATCHES_PER_FILE = 3  # unless that one file is all that is searched
_MAX_ITEMS = 2000
_MAX_OUTPUT_BYTES = 8_000_000
_MAX_SEARCH_CHARS = 200
_SYMLINK, _SUBMODULE, _FOLDER = b"120000", b"160000", b"040000"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_GREP_LINE = re.compile(rb"[0-9a-f]+:([^\0]+)\0(\d+)\0([^\n]*)(?:\n|\Z)")
_SAFE_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--find-renames")


@dataclass(frozen=True)
class _Entry:
    mode: bytes
    sha: str
    size: int


@dataclass
class GitRepository:
    name: str
    commit: str
    folder: Path
    host: WebHost | None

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
        data = (await self._git("cat-file", "blob", entry.sha, max_bytes=MAX_FILE_BYTES)).data
        if b"\0" in data[:8000] and not data.startswith(_UTF16_MARKS):
            raise EvidenceError(f"{path} is a binary file.")
        # Only a line feed ends a line, as for git and the web hosts: the numbers must agree with theirs.
        lines = _decode(data).removesuffix("\n").split("\n") if data else []
        first_line = max(1, first_line)
        if first_line > max(1, len(lines)):
            raise EvidenceError(f"{path} has only {len(lines)} lines.")
        wanted = lines[first_line - 1 : first_line - 1 + _clamp(limit)]
        return Excerpt(path, first_line, tuple(_clip(line.removesuffix("\r")) for line in wanted), len(lines))

    async def search(self, text: str, folder: str, limit: int) -> list[Match]:
        if not text.strip() or len(text) > _MAX_SEARCH_CHARS or set(text) & set("\0\r\n"):
            raise EvidenceError(f"Search for one line of text, of up to {_MAX_SEARCH_CHARS} characters.")
        path, limit = stored(folder), _clamp(limit)
        per_file = MATCHES_PER_FILE
        if path:
            entry = await self._entry(path)
            self._refuse_links(entry, path)
            per_file = MATCHES_PER_FILE if entry.mode == _FOLDER else limit
        output = await git(
            self.folder,
            *("grep", "--fixed-strings", "--ignore-case", "-I", "--null", "--line-number", "--full-name"),
            *("--no-color", "--no-column", "--no-textconv", "--no-recurse-submodules"),
            *(f"--max-count={per_file}", "-e", text.encode(errors="replace"), self.commit, "--"),
            *([path] if path else []),
            max_bytes=_MAX_OUTPUT_BYTES,
            max_lines=limit,
        )
        if output.status == 129:
            raise EvidenceError("Searching needs git 2.38 or later. The operator should upgrade it.")
        if output.status not in (0, 1):  # 1 is for no match
            raise self._unreadable()
        return [
            Match(shown(name), int(number), _around(line.decode(errors="replace").removesuffix("\r"), text))
            for name, number, line in _GREP_LINE.findall(output.data)[:limit]
        ]

    async def log(self, path: str, limit: int) -> list[Commit]:
        raw_path = stored(path)
        output = await self._git(
            *("log", "--no-show-signature", "--no-follow", "--no-color", "--encoding=UTF-8"),
            f"--max-count={_clamp(limit)}",
            "--format=%H%x00%as%x00%<(100,trunc)%aN%x00%<(300,trunc)%s",
            *(self.commit, "--"),
            *([raw_path] if raw_path else []),
        )
        records = [line.split("\0") for line in output.text.split("\n")[:-1]]
        if not records:
            raise EvidenceError(f"{shown(raw_path)} has never been in {self.name}.")
        return [Commit(sha, date, author.strip(), subject.strip()) for sha, date, author, subject in records]

    async def diff(self, branch: str, max_chars: int) -> str:
        tip = await self._branch(branch)
        base = await git(self.folder, "merge-base", self.commit, tip)
        if base.status:
            raise EvidenceError(f"That branch shares no history with the current commit of {self.name}.")
        max_chars = max(0, min(max_chars, _MAX_OUTPUT_BYTES // 4))
        output = await self._git(
            *("diff-tree", "-r", "--patch", "--stat=120", "--stat-count=50", *_SAFE_DIFF, base.text.strip(), tip),
            max_bytes=4 * max_chars,
        )
        if output.is_cut or len(output.text) > max_chars:
            notice = "\n[The diff is cut short here.]"
            return output.text[: max(0, max_chars - len(notice))] + notice
        return output.text or f"That branch has no changes that the current commit of {self.name} lacks."

    def file_url(self, path: str, first_line: int, last_line: int) -> str:
        return self.host.file_url(self.commit, stored(path), first_line, last_line) if self.host else ""

    def commit_url(self, sha: str) -> str:
        return self.host.commit_url(sha) if self.host else ""

    async def _entry(self, path: bytes) -> _Entry:
        output = await self._git("ls-tree", "-z", "--long", "--full-tree", self.commit, "--", path)
        if not output.data:
            raise EvidenceError(f"{shown(path)} is not in {self.name}. Only committed files can be read.")
        mode, _, sha, size = output.data.split(b"\t", 1)[0].split()
        return _Entry(mode, sha.decode(), int(size) if size.isdigit() else 0)

    async def _branch(self, branch: str) -> str:
        output = await self._git(
            "for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"
        )
        tips = dict(line.rsplit(" ", 1) for line in output.text.split("\n")[:-1])
        branch = branch.strip()
        for ref in (f"heads/{branch}", f"remotes/{branch}", f"remotes/origin/{branch}"):
            if tip := tips.get(f"refs/{ref}"):
                return tip
        if tip := tips.get(f"refs/heads/{branch.removeprefix('origin/')}"):  # a bare clone has no remote branches
            return tip
        recent = ", ".join([ref.split("/", 2)[2] for ref in tips if not ref.endswith("/HEAD")][:10])
        raise EvidenceError(f"{self.name} has no such branch. Its latest are: {recent or 'none'}.")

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


def _clamp(limit: int) -> int:
    return max(1, min(limit, _MAX_ITEMS))


def _decode(data: bytes) -> str:
    if data.startswith(_UTF16_MARKS):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Among every encoding there is, a few accents are too little to go on.
        guess = from_bytes(data[:65_536], cp_isolation=["cp1252", "cp1251", "cp932", "gb18030", "cp949"]).best()
        return data.decode(guess.encoding if guess else "utf-8", errors="replace")


def _clip(line: str) -> str:
    return line if len(line) <= MAX_LINE_CHARS else line[: MAX_LINE_CHARS - 1] + "…"


def _around(line: str, text: str) -> str:
    """The part of a long line where the match is."""
    start = line.lower().find(text.lower()) - MAX_LINE_CHARS // 4
    return _clip("…" + line[start:] if len(line) > MAX_LINE_CHARS and start > 0 else line)
