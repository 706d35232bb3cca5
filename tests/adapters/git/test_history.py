import pytest

from adapters.git.library import GitLibrary
from bot.ports.evidence import EvidenceError


async def test_the_log_pages_searches_and_keeps_whole_messages(project):
    project.commit({"a.py": "1"}, "Queue the refunds\n\nThe bank (a.*b) times out.\n\nSo we retry.")
    project.commit({"a.py": "2"}, "Tidy")
    repository = await project.open()

    (found,) = await repository.commits("", 9, text="BANK (A.*B)")
    assert found.body == "The bank (a.*b) times out.\n\nSo we retry."
    assert await repository.commits("a.py", 9, skip=1) == [found]
    assert await repository.commits("", 9, text="b.nk") == await repository.commits("", 9, skip=2) == []


async def test_blame_names_the_last_commit_of_each_line_and_passes_over_indentation(project):
    first = project.commit({"a.py": "one\ntwo\nthree\n"})
    second = project.commit({"a.py": "  one\n2\nthree\n"})
    assert [each.sha for each in await (await project.open()).blame("a.py", 1, 3)] == [first, second, first]


@pytest.mark.parametrize("is_remote", [False, True])
async def test_a_diff_takes_a_commit_a_range_a_tag_or_a_pull_request(project, tmp_path, is_remote):
    root = project.commit({"root": "root\n"})
    project.git("tag", "v1")
    second = project.commit({"second": "second\n"}, "Add it\n\nBecause.")
    project.commit({"third": "third\n"})
    project.git("tag", "-a", "v2", "-m", "The second release")
    for ref, name in [("pull/7", "open"), ("merge-requests/8", "merged")]:
        project.git("switch", "--detach", "main")
        project.git("update-ref", f"refs/{ref}/head", project.commit({name: f"{name}\n"}))
    project.git("switch", "main")
    project.git("merge", "--no-ff", "-m", "Merge", "refs/merge-requests/8/head")
    source = project.folder.as_uri() if is_remote else str(project.folder)
    repository = await GitLibrary({"app": source}, tmp_path / "cache").open("app")

    async def added(revision, path=""):
        patch = (await repository.changes(revision, path, 9000)).patch
        return [line[1:] for line in patch.split("\n") if line.startswith("+") and not line.startswith("+++")]

    expected = {
        root[:8]: ["root"],
        f"commit:{second[:10]}": ["second"],
        "v2": ["third"],
        "v2~1": ["second"],
        "v1..v2": ["second", "third"],
        "v2...HEAD": ["merged"],
        "pull/7/head": ["open"],
        "pull/8/head": ["merged"],
    }
    assert {revision: await added(revision) for revision in expected} == expected
    assert await added("v1..v2", "third") == ["third"]
    assert (await repository.changes(second, "", 9000)).commits[0].body == "Because."
    assert (await repository.changes("v2", "", 9000)).note == "The second release"
    assert (await (await repository.at("pull/7/head")).read("open", 1, 1)).lines == ("open",)
    with pytest.raises(EvidenceError, match="read_pull_request"):
        await added("pull/9/head")


async def test_only_what_a_branch_or_a_tag_holds_can_be_named(project):
    project.commit({"a.py": "base"})
    amended_away = project.commit({"a.py": "CANARY"})
    project.git("reset", "--hard", "HEAD^")
    (project.folder / "a.py").write_text("CANARY, not committed")
    project.git("stash")
    repository = await project.open()

    stash, blob = project.git("rev-parse", "stash"), project.git("rev-parse", "stash:a.py")
    for revision in (
        amended_away,
        stash,
        blob,
        "stash",
        "HEAD@{1}",
        "--all",
        ":/Change",
        "main..stash",
        "HEAD~9",
        "a\0",
    ):
        for reading in (repository.at(revision), repository.changes(revision, "", 9000)):
            with pytest.raises(EvidenceError):
                await reading
