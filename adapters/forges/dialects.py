"""Which API a host speaks."""

from collections.abc import Callable

from adapters.forges.api import Connection, Dialect, RateLimitError, RefusedError
from adapters.forges.gitea import Gitea
from adapters.forges.github import GitHub
from adapters.forges.gitlab import GitLab
from adapters.git.links import Project
from bot.ports.evidence import EvidenceError, UnavailableError

DIALECTS: dict[str, Callable[[Connection, Project], Dialect]] = {"gitea": Gitea, "gitlab": GitLab, "github": GitHub}


async def kind_of(connection: Connection, project: Project) -> str:
    """For a host whose name does not tell: asks for the repository in each API's way."""
    refusal = None
    for kind, dialect in DIALECTS.items():
        try:
            await dialect(connection, project).api.require_repository()
        except RateLimitError:
            raise
        except RefusedError as error:
            refusal = refusal or error
        except EvidenceError:
            continue
        else:
            return kind
    token = "its token may not see it" if connection.token else "it is private and needs a token"
    raise refusal or UnavailableError(
        f"The pull requests and issues of {connection.name} cannot be read: {token}, or its host is not GitHub, GitLab"
        f" or Gitea. The operator can set a read-only token for {connection.host} in GREENROOM_FORGE_TOKENS."
    )
