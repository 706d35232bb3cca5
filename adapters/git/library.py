"""`Evidence` on the repositories that the operator has named: folders where they are, URLs as bare clones."""

import asyncio
import functools
import hashlib
import logging
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from adapters.common.network import failed_proxy, proxy_for, untrusted_certificate
from adapters.git.changes import GitChanges, latest_commit
from adapters.git.command import Output, environment, git
from adapters.git.links import web_host
from adapters.git.repository import GitRepository
from bot.ports.evidence import EvidenceError

log = logging.getLogger(__name__)

_CLONE_SECONDS = 600
_FETCH_SECONDS = 60
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]*://|[^/\\:]{2,}:", re.IGNORECASE)  # a URL or host:path, but not C:\path
_CREDENTIALS = re.compile(r"(?<=://).*@")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_NO_SUCH_REF = "couldn't find remote ref"
_NOT_CONNECTED = re.compile(r"Failed to connect|resolve proxy|CONNECT|error: 407")
_DENIED = re.compile(
    r"Authentication failed|could not read (Username|Password)|Permission denied|Host key|error: 40[13]"
)


class GitLibrary:
    def __init__(self, sources: dict[str, str], cache: Path) -> None:
        self.names = tuple(sources)
        self._sources = sources
        self._cache = cache.absolute()
        self._locks = {name: asyncio.Lock() for name in sources}
        self._updates = dict.fromkeys(sources, 0)

    async def open(self, name: str, *, refresh: bool = False) -> GitRepository:
        source, fetch_pull = self._source(name), None
        if _REMOTE.match(source):
            folder, origin = await self._copy(name, source, refresh), source
            fetch_pull = functools.partial(self._fetch_pull, name, folder)
        else:
            origin = await _origin(folder := await _top(name, source))
        return GitRepository(name, await _head(name, folder), folder, web_host(origin), fetch_pull)

    async def head(self, name: str) -> str:
        """The main line's latest commit, for one call of git. Clones nothing."""
        source = self._source(name)
        return await latest_commit(name, source, is_remote=bool(_REMOTE.match(source)))

    async def changes(self, name: str) -> GitChanges:
        return GitChanges(await self.open(name, refresh=True))

    async def origin(self, name: str) -> str:
        """Where the repository comes from, or empty. It may hold a credential. Clones nothing."""
        source = self._sources[name]
        return source if _REMOTE.match(source) else await _origin(await _top(name, source))

    async def check(self, name: str) -> None:
        """Raises `EvidenceError` unless the repository can be read now. Clones nothing."""
        source = self._sources[name]
        if not _REMOTE.match(source):
            await self.open(name)
        elif (output := await git(Path(), "ls-remote", "--", source, "HEAD", seconds=_FETCH_SECONDS)).status:
            raise _download_error(name, source, output)

    def _source(self, name: str) -> str:
        if name not in self._sources:
            named = ", ".join(self.names) or "none"
            raise EvidenceError(f"No repository has that name. The operator has named: {named}.")
        return self._sources[name]

    async def _copy(self, name: str, url: str, refresh: bool) -> Path:
        # A new token must not mean a new clone.
        folder = self._cache / f"{hashlib.sha256(_CREDENTIALS.sub('', url).encode()).hexdigest()[:16]}.git"
        if folder.is_dir() and not refresh:
            return folder
        seen = self._updates[name]
        async with self._locks[name]:
            if not folder.is_dir():
                await _clone(name, url, folder)
            elif refresh and seen == self._updates[name]:  # else the update that we waited for will do
                await _fetch(name, url, folder)
            else:
                return folder
            self._updates[name] += 1
        return folder

    async def _fetch_pull(self, name: str, folder: Path, number: int) -> None:
        """One at a time and on demand, since a busy project has more of these than branches."""
        async with self._locks[name]:
            for theirs in (f"refs/pull/{number}/head", f"refs/merge-requests/{number}/head"):
                refspec = f"+{theirs}:refs/pull/{number}/head"
                output = await git(folder, *_FETCH, "--", self._sources[name], refspec, seconds=_FETCH_SECONDS)
                if _NO_SUCH_REF not in output.complaint:
                    break


def working_repository(folder: Path) -> Path | None:
    """The top of the working tree that holds a folder."""
    try:
        found = subprocess.run(
            ["git", "-C", folder, "rev-parse", "--show-toplevel"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment(),
            timeout=10,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return Path(os.fsdecode(found.stdout.removesuffix(b"\n")))


async def _origin(folder: Path) -> str:
    return (await git(folder, "config", "--get", "remote.origin.url")).text.strip()


async def _top(name: str, source: str) -> Path:
    """A folder inside a repository is refused: serving the whole would show more than the operator named."""
    folder = Path(os.path.expanduser(source))  # noqa: ASYNC240, PTH111 - Path's raises on an unknown user
    output = await git(folder, "rev-parse", "--is-inside-work-tree", "--git-dir", "--show-prefix")
    if "dubious ownership" in output.complaint:
        raise EvidenceError(f"{name} belongs to another user. The operator should add it to git's safe.directory.")
    if output.status or not source:
        raise EvidenceError(f"{name} is not a git repository. The operator should check GREENROOM_REPOS.")
    in_work_tree, git_folder, prefix, *_ = output.text.split("\n")
    if prefix if in_work_tree == "true" else git_folder != ".":
        raise EvidenceError(f"{name} is a folder inside a repository. GREENROOM_REPOS must name the top of one.")
    return folder


async def _head(name: str, folder: Path) -> str:
    head = await git(folder, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
    if head.status:  # HEAD can name a branch that was never pushed
        head = await git(
            folder, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(objectname)", "refs/heads"
        )
    if head.status:
        raise EvidenceError(f"git could not read {name}. It may have been moved or damaged.")
    if not head.data:
        raise EvidenceError(f"{name} has no commits yet, and only committed files can be read.")
    return head.text.strip()


async def _clone(name: str, url: str, folder: Path) -> None:
    """The clone appears whole or not at all, even to another process. The URL is never written into it."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=folder.parent, prefix="partial-"))
        try:
            if (await git(partial, "init", "--quiet", "--bare", "--template=")).status:
                raise OSError
            await _download(name, url, partial, _CLONE_SECONDS)
            await asyncio.to_thread(_publish, partial, folder)
        finally:
            await asyncio.to_thread(shutil.rmtree, partial, ignore_errors=True)
    except OSError:
        raise EvidenceError(f"{name} could not be stored. The operator should check the bot's disk.") from None


def _publish(partial: Path, folder: Path) -> None:
    try:
        partial.rename(folder)
    except OSError:
        if not folder.is_dir():  # else another process got there first
            raise


async def _fetch(name: str, url: str, folder: Path) -> None:
    try:
        await asyncio.to_thread(_remove_stale_locks, folder)
        await _download(name, url, folder, _FETCH_SECONDS)
    except EvidenceError as error:
        log.warning("Using the last copy of a repository: %s", error)


def _remove_stale_locks(folder: Path) -> None:
    """A fetch that was killed leaves them, and they would fail every later one."""
    for lock in [*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")]:
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > _FETCH_SECONDS:
                lock.unlink()


async def _download(name: str, url: str, folder: Path, seconds: float) -> None:
    # The remote's HEAD gets a ref too, so that a change of its default branch is followed.
    fetch = (*_FETCH, "--prune", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    output = await git(folder, *fetch, "+HEAD:refs/default", seconds=seconds)
    if _NO_SUCH_REF in output.complaint:
        output = await git(folder, *fetch, seconds=seconds)
    if output.status:
        raise _download_error(name, url, output)
    await git(folder, "symbolic-ref", "HEAD", "refs/default")


def _download_error(name: str, url: str, output: Output) -> EvidenceError:
    if output.is_untrusted:
        return EvidenceError(untrusted_certificate(f"the host of {name}"))
    if _NOT_CONNECTED.search(output.complaint) and proxy_for(url):
        return EvidenceError(failed_proxy(f"the host of {name}"))
    if _DENIED.search(output.complaint):
        return EvidenceError(f"The host of {name} refused access. The operator should check the bot's git credentials.")
    return EvidenceError(f"{name} could not be fetched. The operator should check its URL in GREENROOM_REPOS.")
