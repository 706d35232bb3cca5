"""Gitea's API, which Forgejo shares. It follows GitHub's but for paging, comments on lines, and the diff."""

from adapters.forges.api import Api, Connection, on_line
from adapters.forges.github import GitHub, Remark, Review
from adapters.git.links import Project
from bot.ports.evidence import Comment

_REVIEWS_OPENED = 50  # each takes a request


class LineRemark(Remark):
    path: str
    position: int = 0
    original_position: int = 0


class Gitea(GitHub):
    pulls_page = "pulls"

    async def patch(self, number: int, max_chars: int) -> str:
        return await self.api.text(f"/pulls/{number}.diff", max_chars)

    def _api(self, connection: Connection, project: Project) -> Api:
        *folders, owner, name = project.path.split("/")  # it may be served from a folder of its host
        return Api(connection, "/".join([project.site, *folders, "api/v1/repos", owner, name]), "limit", 50)

    async def _talk(self, number: int) -> tuple[list[Comment], bool]:
        remarks = await self.api.unpaged(Remark, f"/issues/{number}/comments")
        return [remark.as_comment(remark.created_at) for remark in remarks], False

    async def _on_lines(self, number: int, reviews: list[Review]) -> tuple[list[Comment], bool]:
        comments = [
            remark.as_comment(remark.created_at, on_line(remark.path, remark.position or remark.original_position))
            for review in reviews[:_REVIEWS_OPENED]
            for remark in await self.api.unpaged(LineRemark, f"/pulls/{number}/reviews/{review.id}/comments")
        ]
        return comments, len(reviews) > _REVIEWS_OPENED
