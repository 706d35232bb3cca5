"""GitHub's REST API, on github.com or a company's own server."""

from contextlib import suppress

from pydantic import BaseModel

from adapters.forges.api import MORE_COMMENTS, Api, Connection, NotFoundError, file_patch, on_line
from adapters.git.links import Project
from bot.ports.evidence import Comment, Ticket, TicketKind


class User(BaseModel):
    login: str


class Written(BaseModel):
    user: User | None = None  # None once the account is deleted
    body: str | None = None

    def as_comment(self, at: str | None, about: str = "") -> Comment:
        return Comment(self.user.login if self.user else "a deleted account", at or "", self.body or "", about)


class Remark(Written):
    created_at: str


class Issue(Remark):
    title: str
    state: str
    pull_request: dict[str, object] | None = None


class Branch(BaseModel):
    ref: str
    sha: str


class Pull(Remark):
    title: str
    state: str
    merged: bool = False
    draft: bool = False
    head: Branch
    base: Branch


class Review(Written):
    id: int
    state: str
    submitted_at: str | None = None

    @property
    def verdict(self) -> list[Comment]:
        """Nothing for a review that only holds comments on lines."""
        is_empty = not self.body and self.state.startswith("COMMENT")
        return (
            [] if is_empty else [self.as_comment(self.submitted_at, f"review: {self.state.lower().replace('_', ' ')}")]
        )


class LineRemark(Remark):
    path: str
    line: int | None = None
    original_line: int | None = None


class File(BaseModel):
    filename: str
    status: str
    previous_filename: str | None = None
    patch: str | None = None


class GitHub:
    pulls_page = "pull"

    def __init__(self, connection: Connection, project: Project) -> None:
        self.api = self._api(connection, project)
        self._url = f"{project.site}/{project.path}"

    async def ticket(self, number: int, kind: TicketKind | None) -> Ticket:
        if kind == "pull":  # a token may be good for pull requests alone
            with suppress(NotFoundError):
                return await self._pull(number)
        issue = await self.api.one(Issue, f"/issues/{number}")
        if issue.pull_request is not None:
            return await self._pull(number)
        comments, has_more = await self._talk(number)
        url, opening = f"{self._url}/issues/{number}", issue.as_comment(issue.created_at)
        return Ticket(
            "issue", number, issue.title, issue.state, url, opening, (*comments,), gap=MORE_COMMENTS * has_more
        )

    async def patch(self, number: int, max_chars: int) -> str:
        files, has_more = await self.api.every(File, f"/pulls/{number}/files")
        return f"Only the first {len(files):,} files are here.\n" * has_more + "".join(
            file_patch(
                file.previous_filename or file.filename,
                file.filename,
                file.patch,
                is_new=file.status == "added",
                is_deleted=file.status == "removed",
            )
            for file in files
        )

    async def _pull(self, number: int) -> Ticket:
        pull = await self.api.one(Pull, f"/pulls/{number}")
        talk, has_more_talk = await self._talk(number)
        reviews, has_more_reviews = await self.api.every(Review, f"/pulls/{number}/reviews")
        reviews = [review for review in reviews if review.state != "PENDING"]  # the token's owner has not sent these
        on_lines, has_more_on_lines = await self._on_lines(number, reviews)
        comments = [*talk, *(verdict for review in reviews for verdict in review.verdict), *on_lines]
        return Ticket(
            "pull",
            number,
            pull.title,
            "merged" if pull.merged else "draft" if pull.draft and pull.state == "open" else pull.state,
            f"{self._url}/{self.pulls_page}/{number}",
            pull.as_comment(pull.created_at),
            tuple(sorted(comments, key=lambda comment: comment.at)),
            f"{pull.head.ref} into {pull.base.ref}",
            pull.head.sha,
            MORE_COMMENTS * (has_more_talk or has_more_reviews or has_more_on_lines),
        )

    def _api(self, connection: Connection, project: Project) -> Api:
        root = "https://api.github.com" if project.site.endswith("://github.com") else f"{project.site}/api/v3"
        return Api(connection, f"{root}/repos/{project.path}")

    async def _talk(self, number: int) -> tuple[list[Comment], bool]:
        remarks, has_more = await self.api.every(Remark, f"/issues/{number}/comments")
        return [remark.as_comment(remark.created_at) for remark in remarks], has_more

    async def _on_lines(self, number: int, reviews: list[Review]) -> tuple[list[Comment], bool]:
        remarks, has_more = await self.api.every(LineRemark, f"/pulls/{number}/comments")
        return [
            each.as_comment(each.created_at, on_line(each.path, each.line or each.original_line)) for each in remarks
        ], has_more
