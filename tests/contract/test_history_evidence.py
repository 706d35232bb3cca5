"""Researchers read the channel's history and files, and no other place's."""

import re

import pytest

from bot.calls.toolbox import RESULT_CHARS
from tests.servers.claude import UseTools
from tests.stage.repository import reads
from tests.stage.script import research

HISTORY = ("read_history", {})


def id_of(text, results):
    return re.search(rf"message:(\S+) \(.*\n.*\n> {text}", "\n".join(results))[1]


async def test_history_is_read_a_page_at_a_time_and_can_be_cited(stage):
    await stage.say("OLDEST: we tried that in May.")
    for number in range(6):
        await stage.say(f"{number} {'filler ' * 270}" + "and more " * 8)
        await stage.say(f"{number} {'padding ' * 240}")

    def pages_back(call):
        if "OLDEST" in "".join(call.results):
            return research("They tried.", f"message:{id_of('OLDEST', call.results)}")
        before = re.search(r"before=(\S+)", call.results[-1])[1] if call.results else ""
        return UseTools(("read_history", {"before": before}))

    stage.script.on("research", pages_back, persona="dmitri")
    stage.script.on(
        "turn", lambda call: {"speech": "You tried.", "sources": re.findall(r"\[(message:\S+)\]", call.text)}
    )

    thread = await stage.panel()

    pages = stage.calls("research", "dmitri")[-1].results
    assert len(pages) == 2
    assert all(len(page) < RESULT_CHARS + 200 for page in pages)
    assert len(re.findall(r"> \d (filler|padding)", "".join(pages))) == 12
    assert "This is the beginning." in pages[-1]
    assert re.search(r"Sources: .*Ana, \d{4}-", stage.turns(thread)[1].footer)


async def test_a_shared_file_is_read_a_page_at_a_time(stage):
    await stage.say("Load test", files={"load.txt": b"START " + b"x" * RESULT_CHARS + b" END"})

    def opens_it(call):
        if len(call.results) != 1:
            return research("Slow.") if call.results else UseTools(HISTORY)
        id = id_of("Load test", call.results)
        return UseTools(*(("open_shared_file", {"message_id": id, "page": page}) for page in (1, 2, 3)))

    stage.script.on("research", opens_it, persona="dmitri")

    await stage.panel()

    _, first, second, third = stage.calls("research", "dmitri")[-1].results
    assert ("START" in first, "END" in first, "Goes on at page 2" in first) == (True, False, True)
    assert "END" in second
    assert "end before that page" in third


async def test_our_posts_are_read_as_their_neutral_drafts(stage):
    await stage.command("agent-soul yoda")
    await stage.mention("Why is it slow?")
    assert "I SEE." in stage.last().text
    stage.script.on("research", reads(HISTORY, then=research("Read.")), persona="dmitri")

    await stage.panel()

    (page,) = stage.calls("research", "dmitri")[-1].results
    assert "I see. Add an index" in page
    assert "I SEE." not in page
    assert "yoda" not in page.lower()


@pytest.mark.on("discord")
async def test_a_panels_own_turns_are_not_offered_as_evidence(stage):
    stage.script.on("probe", reads(("read_history", {"where": "thread"}), then="I looked."))

    await stage.say("Dmitri, see the thread.", await stage.panel())

    (page,) = stage.calls("probe")[-1].results
    assert "see the thread" in page
    assert "The turn of" not in page


@pytest.mark.needs("rooms")
async def test_no_other_places_text_reaches_a_panel(stage):
    places = [await stage.driver.channel("secrets"), await stage.driver.dm("Ana")]
    if stage.platform == "discord":
        places.append(await stage.driver.private_thread(stage.room))
    hidden = [await stage.mention("CANARY", place, files={"a.txt": b"CANARY"}) for place in places]
    await stage.say("Said in the open.")
    earlier = len(stage.calls())
    tries = [HISTORY, ("read_history", {"where": "thread"}), ("read_history", {"where": places[0].channel})]
    tries += [("read_history", {"before": message.id}) for message in hidden]
    tries += [("open_shared_file", {"message_id": message.id}) for message in hidden]
    stage.script.on("research", reads(*tries, then=research("Nothing.")), persona="dmitri")

    await stage.say("go on", await stage.panel())

    assert "Said in the open." in stage.calls("research", "dmitri")[-1].results[0]
    assert not [call for call in stage.calls()[earlier:] if "CANARY" in call.text]
