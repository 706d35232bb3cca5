"""A worker in this process, on PostgreSQL."""

import asyncio
import logging

import pytest

pytest.importorskip("procrastinate", reason="needs the `cluster` extra")

from adapters.cluster.processes import work
from adapters.cluster.worker import Worker
from adapters.slack.chat import Slack
from bot.conversation.services import Services
from bot.runtime.engine import Engine
from tests.postgres.stage import ClusterStage
from tests.servers.slack.server import SlackServer
from tests.stage.stage import until

pytestmark = pytest.mark.on("discord")


@pytest.fixture
async def stage(driver_class, tmp_path, postgres_url):
    async with ClusterStage(postgres_url, driver_class, tmp_path / "home") as stage:
        yield await stage.start()


async def test_a_paused_panel_has_no_job_and_is_still_reminded(stage):
    thread = await stage.panel()
    for _ in range(3):
        await stage.say("// only a note", thread)

    async def has_no_job():
        return not await stage.sql("SELECT 1 FROM procrastinate_jobs")

    await until(has_no_job)
    ((due,),) = await stage.sql("SELECT MAX(due_at) FROM conversations")
    await stage.skip(due - stage.clock() + 1)
    assert "still waiting" in stage.last(thread).text


async def test_conversations_that_are_stuck_starve_no_other(stage):
    await stage.start(concurrent_calls=0)
    gate = stage.script.hold("voice a line")
    for number in range(15):  # more than the pool has connections
        await stage.mention("agent-soul yoda", await stage.driver.channel(f"stuck-{number}"), wait=False)
    await until(lambda: len(stage.calls("voice a line")) == 15)

    await stage.mention("Why is this query slow?", wait=False)

    await until(lambda: any("Add an index" in post.text for post in stage.posts()))
    gate.open()


@pytest.mark.parametrize("table", ["errands", "session_lines"], ids=["consuming an event", "committing a step"])
@pytest.mark.parametrize("fault", ["deadlock_detected", "serialization_failure"])
async def test_a_conflict_is_neither_a_poison_event_nor_a_failed_step(stage, caplog, table, fault):
    await stage.sql("CREATE SEQUENCE tries")
    await stage.sql(
        "CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$BEGIN IF nextval('tries') = 1 THEN RAISE {fault}; END IF; RETURN NEW; END$$"
    )
    await stage.sql(f"CREATE TRIGGER fail_once BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION fail_once()")

    await stage.mention("Why is this query slow?")

    assert [post.text for post in stage.posts()] == ["I see. Add an index on `user_id`."]
    assert len(stage.calls("draft")) == 1
    assert [fault in record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == [True]


async def test_a_job_that_could_not_be_finished_does_not_keep_its_lock(stage):
    await stage.sql("CREATE SEQUENCE tries")
    await stage.sql(
        "CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS"
        " $$BEGIN IF nextval('tries') = 1 THEN RAISE connection_failure; END IF; RETURN OLD; END$$"
    )
    await stage.sql("CREATE TRIGGER once BEFORE DELETE ON procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION fail_once()")
    await stage.mention("Why is this query slow?")
    await until(lambda: stage.sql("SELECT 1 FROM tries WHERE is_called"))

    await stage.mention("And this one?")

    assert len(stage.posts()) == 2


async def test_a_worker_that_takes_back_its_own_job_answers_once(stage):
    gate = stage.script.hold("draft")
    await stage.mention("Why is this query slow?", wait=False)
    await gate.reached()

    await stage.sql("UPDATE procrastinate_jobs SET worker_id = NULL")  # as when a silent worker's row is pruned
    await until(lambda: len(stage.calls("draft")) == 2, "the takeover")
    gate.open()
    await stage.idle()

    assert len(stage.posts()) == 1
    assert await stage.sql("SELECT epoch FROM conversations") == [(1,)]


async def test_a_worker_that_is_cancelled_twice_leaves_nothing_listening(stage, monkeypatch):
    ending, listening = asyncio.Event(), []

    async def slow_to_end(_):
        try:
            await asyncio.Event().wait()
        finally:
            ending.set()
            await asyncio.Event().wait()

    async def note_listening(_):
        listening.append(asyncio.current_task())

    monkeypatch.setattr(Worker, "_stay_at_work", slow_to_end)
    monkeypatch.setattr(Worker, "_nudge_all", note_listening)
    services = stage.bot.services
    before = asyncio.all_tasks()
    running = asyncio.create_task(Worker(services, stage.database, Engine(services)).run())
    (listener,) = await until(lambda: set(listening) - before)

    running.cancel()
    await ending.wait()
    running.cancel()
    await asyncio.wait([running])

    assert listener.cancelled()


async def test_one_refused_token_leaves_a_worker_serving_the_other_platform(stage, caplog):
    caplog.set_level(logging.INFO, "adapters")
    slack, stop, ours = SlackServer(), asyncio.Event(), stage.bot.services
    await slack.start()
    chats = [stage.driver.adapter(), Slack("xoxb-revoked", "xapp-revoked", api_url=slack.api_url)]
    working = asyncio.create_task(
        work(Services(ours.settings, ours.database, ours.model, chats, ours.evidence, registry=ours.registry), stop)
    )
    try:
        await until(lambda: working.done() or ("slack is off" in caplog.text and "Working for discord" in caplog.text))
        assert not working.done()
    finally:
        stop.set()
        await working
        await slack.stop()
