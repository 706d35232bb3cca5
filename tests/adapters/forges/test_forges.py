import time

import pytest

from adapters.forges.api import Connection
from adapters.forges.github import GitHub
from adapters.forges.library import ForgeLibrary, forge_tokens
from adapters.git.library import GitLibrary
from adapters.git.links import project_of
from bot.config.errors import SetupError
from bot.config.settings import Settings
from bot.ports.evidence import EvidenceError, UnavailableError
from tests.servers.forge import HUNK, PAGES, TIP, TOKEN, publish
from tests.servers.web import Site

every_forge = pytest.mark.parametrize("kind", PAGES)


@pytest.fixture
async def site():
    async with Site() as site:
        yield site


@pytest.fixture
def forge(site, tmp_path):
    def forge(tokens=None):
        return ForgeLibrary(GitLibrary({"shop": f"{site.url}/team/shop.git"}, tmp_path), tokens or {}).of("shop")

    return forge


@every_forge
async def test_a_pull_request_comes_with_all_its_talk_and_its_diff(site, forge, kind):
    url = publish(site, kind, is_private=True, comments=130)
    shop = await forge({site.host: TOKEN})

    pull = await shop.ticket(7)

    assert (pull.kind, pull.title, pull.branches, pull.tip) == ("pull", "Check refunds", "refunds into main", TIP)
    assert (pull.url, pull.opening.author, pull.opening.text) == (f"{url}/{PAGES[kind]}/7", "ana", "Closes #3.")
    *remarks, verdict, on_line = pull.comments
    assert [remark.text for remark in remarks] == [f"Remark {number}." for number in range(130)]
    assert "approved" in verdict.about + verdict.text
    assert (on_line.author, on_line.text, on_line.about) == ("mo", "Check what?", "on line 2 of api/refunds.py")
    assert f"+++ b/api/refunds.py\n{HUNK}diff --git" in await shop.patch(7, 9000)
    assert {request.method for request in site.requests} == {"GET"}


@every_forge
async def test_an_issue_of_a_public_project_needs_no_token_and_gets_no_other_hosts(site, forge, kind):
    publish(site, kind)

    issue = await (await forge({"127.0.0.1:1": TOKEN, "localhost": TOKEN})).ticket(3)

    assert (issue.kind, issue.opening.text) == ("issue", "Refunds need two approvals.")
    assert [comment.text for comment in issue.comments] == ["From a former colleague."]
    assert not [request for request in site.requests if "Authorization" in request.headers]


@every_forge
async def test_a_missing_or_wrong_token_is_named(site, forge, kind):
    publish(site, kind, is_private=True)
    for tokens, words in [({}, "needs a token"), ({"127.0.0.1": "stale"}, "refused the token")]:
        with pytest.raises(UnavailableError, match=f"{words}.*GREENROOM_FORGE_TOKENS"):
            await (await forge(tokens)).ticket(7)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"status": 429, "Retry-After": "90"}, "rate limit .* in 2 minutes"),
        (
            {"status": 403, "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": f"{time.time() + 9000:.0f}"},
            r"in 1\d\d min",
        ),
        ({"status": 301, "Location": "/api/v3/repos/team/payroll/issues/1"}, "has moved"),
        ({"status": 502}, "error 502"),
        ({"body": "<html>"}, "not its API's"),
    ],
)
async def test_a_fault_is_named_and_no_redirect_takes_the_token_elsewhere(site, forge, answer, words):
    publish(site, "github")
    site.serve("/api/v3/repos/team/shop/issues/3", **answer)
    with pytest.raises(UnavailableError, match=words):
        await (await forge({site.host: TOKEN})).ticket(3)
    assert not [path for path in site.asked if "payroll" in path]


async def test_gitlab_keeps_a_confidential_issue_and_may_keep_its_notes(site, forge):
    publish(site, "gitlab")
    site.serve("/api/v4/projects/team%2Fshop/issues/3/notes", status=401)
    shop = await forge()

    assert "comments were not read. shop needs a token" in (await shop.ticket(3, "issue")).gap
    with pytest.raises(EvidenceError, match="confidential"):
        await shop.ticket(4, "issue")


@pytest.mark.parametrize(
    ("origin", "root"),
    [
        ("git@github.com:team/shop.git", "https://api.github.com/repos/team/shop"),
        ("https://ana:pw@github.corp.example/team/shop", "https://github.corp.example/api/v3/repos/team/shop"),
    ],
)
def test_where_githubs_api_is(origin, root):
    assert GitHub(Connection(None, "shop", "", ""), project_of(origin)).api._root == root


def test_tokens_are_read_by_host_and_a_bad_one_is_not_quoted():
    written = "https://API.github.com/=a=b, gitea.corp:3000 = c,"
    assert forge_tokens(Settings(forge_tokens=written)) == {"github.com": "a=b", "gitea.corp:3000": "c"}
    for bad in ("canary", "github.com/team=canary", "=canary"):
        with pytest.raises(SetupError, match="host=token") as caught:
            forge_tokens(Settings(forge_tokens=bad))
        assert "canary" not in str(caught.value)
