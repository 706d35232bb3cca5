"""The manual's links lead somewhere, and it names every command."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from adapters.cli.app import app
from bot.panel.request import FLAGS
from bot.registry import REGISTRY

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "benchmarks" / "README.md"], ids=lambda page: page.name)
def test_links_inside_the_project_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(page), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_every_command_is_documented():
    names = [*(f"`{verb}" for verb in REGISTRY.commands.verbs), *(f"`--{flag}" for flag in FLAGS)]
    names += [f"`greenroom {name}" for name in get_command(app).commands]
    assert [name for name in names if name not in text_of(ROOT / "docs" / "commands.md")] == []
