"""Turns a model's name for a commit into a hash.

A name is only compared with the list of refs, or handed to git as plain hex digits. A commit that no branch, tag or
pull request holds is refused, since in a working folder it may be a stash, or a secret that was amended away.
"""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from adapters.git.command import git
from bot.ports.evidence import EvidenceError

if TYPE_CHECKING:
    from adapters.git.repository import GitRepository

_BRANCHES = ("refs/heads", "refs/remotes")
_PUBLISHED = (*_BRANCHES, "refs/tags", "refs/pull", "refs/merge-requests", "refs/default")
_LISTING_BYTES = 8_000_000
_LONGEST = 600
_PULL = re.compile(r"(?:refs/)?(?:pull|merge-requests)/([0-9]{1,9})(?:/head)?")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_ANCESTOR = re.compile(r"(.+)(~[0-9]{0,4}|\^)")


@dataclass(frozen=True)
class Revision:
    sha: str
    kind: Literal["branch", "commit", "range", "tag", "pull"]
    note: str = ""


async def ends_of(repository: "GitRepository", text: str) -> tuple[str, Revision]:
    """Where a diff starts, and where it ends. The start is empty for a repository's first commit."""
    old, dots, new = text.replace("...", "..").partition("..")
    if dots:
        start, tip = await resolve(repository, old or "HEAD"), await resolve(repository, new or "HEAD")
        return await _fork(repository, start.sha, tip.sha), replace(tip, kind="range")
    tip = await resolve(repository, text)
    if tip.kind in ("commit", "tag"):
        return await _hash(repository, f"{tip.sha}^"), tip
    base = await _fork(repository, repository.commit, tip.sha)
    if tip.kind == "pull" and base == tip.sha:  # it has been merged, so compare with the main line before that
        span = f"{tip.sha}..{repository.commit}"
        if merges := (await _ask(repository, "rev-list", "--merges", "--ancestry-path", "--topo-order", span)).split():
            base = await _fork(repository, f"{merges[-1]}^", tip.sha)
    return base, tip


async def resolve(repository: "GitRepository", text: str) -> Revision:
    text = text.strip().removeprefix("commit:").removeprefix("branch:")[:_LONGEST]
    if ancestor := _ANCESTOR.fullmatch(text):
        start = await _named(repository, ancestor[1])
        if not (sha := await _hash(repository, start.sha + ancestor[2])):
            raise await repository.absence(f"The history of {repository.name} does not go back that far.")
        return Revision(sha, "commit")
    return await _named(repository, text)


async def branch(repository: "GitRepository", name: str) -> str:
    tips, name = await _refs(repository, *_BRANCHES), name.strip()
    # The last is for a bare clone, which has no remote branches.
    for ref in (f"heads/{name}", f"remotes/{name}", f"remotes/origin/{name}", f"heads/{name.removeprefix('origin/')}"):
        if tip := tips.get(f"refs/{ref}"):
            return tip
    recent = ", ".join([ref.split("/", 2)[2] for ref in tips if not ref.endswith("/HEAD")][:10])
    raise EvidenceError(
        f"{repository.name} has no such branch, tag or commit. Its latest branches: {recent or 'none'}."
    )


async def _named(repository: "GitRepository", name: str) -> Revision:
    if name == "HEAD":
        return Revision(repository.commit, "commit")
    if pull := _PULL.fullmatch(name):
        return Revision(await _pull(repository, int(pull[1])), "pull")
    try:
        return Revision(await branch(repository, name), "branch")
    except EvidenceError as error:
        if found := await _tag(repository, name) or await _commit(repository, name.lower()):
            return found
        raise await repository.absence(str(error)) from None


async def _tag(repository: "GitRepository", name: str) -> Revision | None:
    tag = (await _refs(repository, "refs/tags")).get(f"refs/tags/{name}")
    if not (tag and (sha := await _hash(repository, tag))):
        return None
    annotation = await _ask(repository, "cat-file", "tag", tag) if tag != sha else ""
    return Revision(sha, "tag", annotation.partition("\n\n")[2].partition("-----BEGIN")[0].strip())


async def _commit(repository: "GitRepository", prefix: str) -> Revision | None:
    if not (_HASH.fullmatch(prefix) and (sha := await _hash(repository, prefix)).startswith(prefix)):
        return None
    is_on_main_line = not (await git(repository.folder, "merge-base", "--is-ancestor", sha, repository.commit)).status
    if is_on_main_line or await _ask(repository, "for-each-ref", "--count=1", "--contains", sha, *_PUBLISHED):
        return Revision(sha, "commit")
    return None


async def _pull(repository: "GitRepository", number: int) -> str:
    if repository.fetch_pull:
        await repository.fetch_pull(number)
    for ref in (f"refs/pull/{number}/head", f"refs/merge-requests/{number}/head"):
        if sha := await _hash(repository, ref):
            return sha
    why = "could not be fetched" if repository.fetch_pull else "is not in the folder, which is never fetched"
    raise EvidenceError(f"pull/{number}/head of {repository.name} {why}. Try read_pull_request.")


async def _fork(repository: "GitRepository", one: str, other: str) -> str:
    if not (base := await _ask(repository, "merge-base", one, other)):
        raise await repository.absence(f"Those two commits of {repository.name} share no history.")
    return base


async def _refs(repository: "GitRepository", *folders: str) -> dict[str, str]:
    listing = await _ask(
        repository, "for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)", *folders
    )
    return {ref: sha for ref, _, sha in (line.rpartition(" ") for line in listing.split("\n")) if ref}


async def _hash(repository: "GitRepository", trusted: str) -> str:
    return await _ask(repository, "rev-parse", "--verify", "--quiet", f"{trusted}^{{commit}}")


async def _ask(repository: "GitRepository", *arguments: str) -> str:
    """Empty if git has no answer."""
    output = await git(repository.folder, *arguments, max_bytes=_LISTING_BYTES)
    return "" if output.status else output.text.strip()
