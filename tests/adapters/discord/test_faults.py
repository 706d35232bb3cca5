import asyncio
import logging
import traceback

import pytest

from bot.ports.chat import ChatError, ChatFault
from bot.ports.posts import Post
from tests.adapters.discord.support import DMITRI, Bot
from tests.platforms.discord import DiscordDriver
from tests.platforms.driver import Trouble
from tests.servers.discord import faults
from tests.servers.discord.model import Can
from tests.stage.stage import until

either_voice = pytest.mark.parametrize("speaker", [None, DMITRI], ids=["bot", "persona"])
unsure = pytest.mark.parametrize("kind", [Trouble.SERVER_ERROR, Trouble.STORED_THEN_ERROR, Trouble.STORED_THEN_DROPPED])


async def failure(call):
    with pytest.raises(ChatError) as raised:
        await call
    return raised.value


@unsure
@pytest.mark.parametrize("way", ["bot", "persona", "answer"])
async def test_an_unsure_post_is_tried_once_and_found_only_if_stored(bot, driver, room, kind, way):
    token = (await bot.command(room)).token if way == "answer" else ""
    part = Post("The same words", DMITRI if way == "persona" else None, token=token)
    [before] = await bot.post(room, Post(part.text, part.speaker))
    since = driver.clock()
    driver.trouble(kind)
    assert (await failure(bot.chat.send(bot.place(room), part, "lost"))).fault is ChatFault.UNSURE
    stored = [seen.id for seen in driver.messages(room) if seen.id != before.id]
    assert len(stored) == (kind is not Trouble.SERVER_ERROR)

    await driver.say(room, "Otherbot", part.text, bot=True)
    await bot.start(listen=False)
    found = await bot.chat.find(bot.place(room), part, "lost", before.id, since)
    assert ([found.id] if found else []) == stored


async def test_find_passes_over_notices_placeholders_and_a_page_of_talk(bot, driver, server, room):
    place = bot.place(room)
    [before] = await bot.post(room, Post("Before"))
    since = driver.clock()
    server.say(driver.stored(room), server.bot, "A thread's name", type=18)
    await bot.command(room)
    for n in range(120):
        await driver.say(room, "Ana", f"Talk {n}")
    assert await bot.chat.find(place, Post("Lost"), "lost", before.id, since) is None
    sent = await bot.chat.send(place, Post("Lost"), "lost")
    assert await bot.chat.find(place, Post("Other words"), "lost", before.id, since) == sent


@pytest.mark.parametrize("known", [True, False], ids=["old-after", "no-after"])
async def test_find_starts_from_the_time_when_there_is_no_recent_message(worker, driver, server, room, known):
    [old] = await worker.post(room, Post("Last week"))
    for _ in range(250):
        await driver.say(room, "Ana", "Talk")
    driver.clock.ahead = 7 * 86400
    look = worker.place(room), Post("Lost"), "lost", old.id if known else "", driver.clock() + 2  # our clock is fast
    assert await worker.chat.find(*look) is None
    assert len(server.sent("GET", "/messages")) == 1
    sent = await worker.chat.send(*look[:3])
    assert await worker.chat.find(*look) == sent


@pytest.mark.parametrize("private", [True, False])
async def test_find_is_not_misled_by_an_answer_with_an_older_id(bot, driver, room, private):
    bot.host.private = private
    command = await bot.command(room)
    await bot.post(room, Post("Opening"))
    [answer] = await bot.post(
        room, Post("Started", token=command.token, private_to=command.author.id if private else "")
    )
    assert await bot.chat.find(bot.place(room), Post("Never sent"), "lost", answer.id, driver.clock()) is None


async def test_a_repeated_key_posts_once_and_never_reports_the_place_gone(worker, driver, server, room):
    send = worker.place(room), Post("Once"), "key"
    sent = await worker.chat.send(*send)
    assert await worker.chat.send(*send) == sent
    server.delete_message(server.messages[sent.id])
    assert (await failure(worker.chat.send(*send))).fault is ChatFault.REJECTED


@either_voice
async def test_a_short_rate_limit_is_sat_out_and_a_long_one_reported(worker, driver, room, speaker):
    driver.trouble(Trouble.RATE_LIMITED, wait=0.01)
    await worker.post(room, Post("Soon", speaker))
    driver.trouble(Trouble.RATE_LIMITED, wait=20)
    error = await failure(worker.post(room, Post("Later", speaker)))
    assert (error.fault, error.retry_after) == (ChatFault.RATE_LIMITED, 20)
    driver.trouble(Trouble.RATE_LIMITED, times=5, wait=0.001)
    assert (await failure(worker.post(room, Post("Never", speaker)))).fault is ChatFault.RATE_LIMITED
    assert [seen.text for seen in driver.messages(room)] == ["Soon"]


async def test_a_thread_limit_of_136_seconds_is_not_retried(worker, server, room):
    [sent] = await worker.post(room, Post("Opening"))
    server.fail("POST", "/threads", status=429, wait=136)
    error = await failure(worker.chat.open_thread(worker.place(room), sent.id, "Title"))
    assert (error.fault, error.retry_after, len(server.sent("POST", "/threads"))) == (ChatFault.RATE_LIMITED, 136, 1)


async def test_a_long_wait_binds_the_next_thread_in_that_channel_and_no_other(worker, driver, server, room):
    elsewhere = await driver.channel("elsewhere")
    [first], [second], [other] = [await worker.post(where, Post("Opening")) for where in (room, room, elsewhere)]
    server.fail("POST", "/threads", status=429, wait=136)
    await failure(worker.chat.open_thread(worker.place(room), first.id, "Title"))
    driver.clock.ahead += 100

    error = await failure(worker.chat.open_thread(worker.place(room), second.id, "Title"))
    assert (error.fault, len(server.sent("POST", "/threads"))) == (ChatFault.RATE_LIMITED, 1)
    assert 0 < error.retry_after <= 36
    assert await worker.chat.open_thread(worker.place(elsewhere), other.id, "Title")

    driver.clock.ahead += 36
    assert await worker.chat.open_thread(worker.place(room), second.id, "Title")


async def test_only_an_unfinished_edit_gives_way_to_a_rate_limit(worker, driver, server, room):
    [sent] = await worker.post(room, Post("One"))
    server.fail("PATCH", "{message_id}", status=429, wait=30, times=2)
    await worker.chat.edit(worker.place(room), sent.id, Post("Two", unfinished=True))
    assert (await failure(worker.chat.edit(worker.place(room), sent.id, Post("Three")))).fault is ChatFault.RATE_LIMITED
    assert driver.messages(room)[0].versions == ["One"]


@either_voice
async def test_announced_limits_are_kept_without_a_429(monkeypatch, speaker):
    monkeypatch.setattr(faults, "RATES", dict.fromkeys(faults.RATES, (2, 0.05)))
    bot = Bot(driver := DiscordDriver(rate_limits=True))
    await driver.start()
    await bot.start(listen=False)
    room = await driver.channel("general")
    for n in range(7):
        await bot.post(room, Post(f"Post {n}", speaker))
    await bot.stop()
    await driver.stop()
    assert {request.status for request in driver.server.requests} == {200}


@either_voice
@pytest.mark.parametrize(
    ("event", "fault", "named"),
    [
        ("locked", ChatFault.FORBIDDEN, "unlock"),
        ("deleted", ChatFault.GONE, "deleted"),
        ("blocked", ChatFault.REJECTED, "AutoMod"),
        ("hidden", ChatFault.FORBIDDEN, "View Channel"),
        ("muted", ChatFault.FORBIDDEN, "Send Messages in Threads"),
    ],
)
async def test_a_refusal_names_its_cause(bot, driver, server, room, thread, speaker, event, fault, named):
    if event == "locked":
        driver.forbid(thread)
    elif event == "deleted":
        await driver.delete(thread)
    elif event == "blocked":
        driver.trouble(Trouble.BLOCKED)
    else:
        server.change(
            driver.stored(room), denied=Can.VIEW_CHANNEL if event == "hidden" else Can.SEND_MESSAGES_IN_THREADS
        )
    await bot.catches_up()
    error = await failure(bot.post(thread, Post("Hello", speaker)))
    assert error.fault is fault
    assert named in str(error)


async def test_editing_a_deleted_message_says_it_is_gone(worker, server, room):
    [sent] = await worker.post(room, Post("One"))
    server.delete_message(server.messages[sent.id])
    assert (await failure(worker.chat.edit(worker.place(room), sent.id, Post("Two")))).fault is ChatFault.GONE


async def test_tokens_and_text_stay_out_of_logs_and_errors(bot, driver, server, room, caplog):
    caplog.set_level(logging.DEBUG)
    await bot.hears(room, "Ana", "classified")
    driver.trouble(Trouble.STORED_THEN_DROPPED)
    error = await failure(bot.post(room, Post("classified", DMITRI)))
    written = caplog.text + "".join(traceback.format_exception(error, limit=0))
    assert not [word for word in ("classified", server.token, "webhook-") if word in written]


async def test_a_call_while_closed_is_worth_retrying(worker, room):
    await worker.chat.close()
    assert (await failure(worker.post(room, Post("Hello")))).fault is ChatFault.UNSURE


async def test_a_call_in_flight_when_the_adapter_closes_is_unsure(worker, server, room):
    server.fail_posts(delay=60)
    posting = asyncio.gather(*(failure(worker.post(room, Post("Hello"))) for _ in range(3)))
    await until(lambda: server.sent("POST", "/messages"))
    await worker.chat.close()
    assert {error.fault for error in await posting} == {ChatFault.UNSURE}
