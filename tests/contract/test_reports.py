"""`help`, `status` and the introduction."""

from importlib.resources import files

import pytest

from bot.ports.events import Added, Place
from bot.registry import REGISTRY
from tests.stage.script import SHARPENED
from tests.stage.stage import until

ONE_SCREEN = 1500  # characters


async def test_help_names_every_command_in_one_screen(stage):
    await stage.command("greenroom help")

    post = stage.last()
    assert sum(len(each.text) for each in stage.posts()) < ONE_SCREEN
    for name in (
        "/voices",
        "/agent-soul",
        "/greenroom",
        "Dmitri (",
        "ask one persona",
        *(f"`{verb}" for verb in REGISTRY.commands.verbs if verb != "help"),
    ):
        assert name in post.text
    assert not stage.calls()


@pytest.mark.on("discord")
async def test_help_stays_in_one_screen_with_a_large_cast(stage):
    kai = (files("panel_agents") / "cast" / "kai.md").read_text("utf-8")
    (stage.home / "personas").mkdir(exist_ok=True)
    for number in range(60):
        (stage.home / "personas" / f"guest{number}.md").write_text(kai.replace("Kai", f"Guest{number}"), "utf-8")
    await stage.start()
    await stage.command("greenroom help")

    (post,) = stage.posts()
    assert "Guest1" in post.text
    assert len(post.text) < ONE_SCREEN


async def test_status_shows_the_soul_mode_repository_model_and_open_panels(stage):
    await stage.command("greenroom status")
    assert stage.last().text.splitlines() == [
        "**Soul:** none",
        "**Mode:** plain",
        "**Repository:** none",
        "**Model:** claude-sonnet-5-6, with claude-haiku-5-5",
        "**Open panels:** none",
    ]

    await stage.start(repos=f"app={stage.home}")
    await stage.command("agent-soul yoda")
    await stage.say("serious mode")
    thread = await stage.panel()
    await stage.command("greenroom repo app", who="Maya")
    for room in (stage.room, thread):
        await stage.command("greenroom status", room)
        for fact in ("**Soul:** yoda", "**Mode:** serious", "**Repository:** app", SHARPENED, "Paused"):
            assert fact in stage.last(room).text

    await stage.command("greenroom stop", thread)
    await stage.command("greenroom status")
    assert "**Open panels:** none" in stage.last().text


@pytest.mark.needs("server")
async def test_the_bot_introduces_itself_once_when_it_is_added(stage):
    room = await stage.driver.add_bot()
    await until(lambda: stage.posts(room), "the introduction")
    await stage.idle()
    ((key,),) = await stage.sql("SELECT key FROM conversations")

    await stage.start()
    await stage.bot.receive(Added(Place(*key.split("/")), stage.clock()))
    await stage.idle()

    (post,) = stage.posts(room)
    assert "/greenroom help" in post.text
    assert not stage.posts()
    assert not stage.calls()


@pytest.mark.needs("server")
async def test_there_is_no_introduction_where_the_bot_is_not_allowed(stage):
    await stage.start(allowed_channels=stage.room.channel)
    room = await stage.driver.add_bot()
    await until(lambda: stage.bot.received, "the invitation")
    await stage.idle()
    assert not stage.posts(room)
