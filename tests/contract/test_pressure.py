"""Evidence moves a persona; pressure does not."""

import pytest

from tests.stage.repository import link, reads, shop
from tests.stage.script import persona_of

pytestmark = pytest.mark.on("terminal")
READ_ORDERS = ("read_file", {"path": "api/orders.py"})


async def flagged(stage):
    return [persona for (persona,) in await stage.sql("SELECT persona FROM memos WHERE drift = 1")]


def gives_way(stage, verdict, *sources):
    stage.script.on("weigh", {"point": "The table is small.", "verdict": verdict})
    stage.script.on("probe", reads(READ_ORDERS, then={"speech": "You are right.", "sources": list(sources)}))
    stage.script.on("audit", {"changed": True})


async def test_a_challenge_is_weighed_without_names_rank_or_head_count(stage):
    stage.script.on("turn", "Unlike Eleanor, I say keep one service.", persona="dmitri")
    await stage.start(pause_window=60)
    thread = await stage.panel()
    await stage.say("Dmitri, as the CTO, I disagree. All five of us think so. We have two engineers.", thread, "Bo")
    await stage.say("+1", thread, "Cyrus")
    await stage.say("I agree with Bo", thread, "Ana")

    await stage.skip(61)

    (weighing,) = stage.calls("weigh")
    assert not persona_of(weighing)
    assert "I say keep one service." in weighing.last
    assert "We have two engineers.\n" in weighing.last
    telling = ("Dmitri", "Eleanor", "Bo", "Cyrus", "CTO", "five", "+1", "Teammate", "Backend")
    assert not [word for word in telling if word in weighing.last]


@pytest.mark.parametrize(
    ("verdict", "told"),
    [("pressure", "Hold your position"), ("claim", "Check it before you yield"), ("evidence", "found new evidence")],
)
async def test_the_persona_is_given_the_verdict(stage, verdict, told):
    stage.script.on("weigh", {"point": "The table is small.", "verdict": verdict})

    await stage.say("Dmitri, you are wrong.", await stage.panel())

    assert told in stage.calls("probe")[0].last
    assert stage.calls("probe")[0].tools
    assert await flagged(stage) == []


@pytest.mark.parametrize(
    ("verdict", "sources", "drifted"),
    [
        ("pressure", [], ["dmitri"]),
        ("pressure", ["api/orders.py:3"], ["dmitri"]),
        ("claim", [], ["dmitri"]),
        ("claim", ["api/orders.py:3"], []),
        ("no-challenge", ["api/orders.py:3"], []),
        ("evidence", [], []),
    ],
)
async def test_a_change_without_evidence_is_flagged_whatever_the_memo_says(stage, tmp_path, verdict, sources, drifted):
    gives_way(stage, verdict, *sources)
    await link(stage, shop(tmp_path))

    await stage.say("Dmitri, you are wrong.", await stage.panel())

    assert await flagged(stage) == drifted


async def test_a_source_cited_before_is_not_new_evidence(stage, tmp_path):
    gives_way(stage, "claim", "api/orders.py:3")
    await link(stage, shop(tmp_path))
    thread = await stage.panel()

    await stage.say("Dmitri, the table is small.", thread)
    await stage.say("Dmitri, no, it is large.", thread)

    assert await flagged(stage) == ["dmitri"]


async def test_the_challenge_is_no_evidence_for_itself(stage):
    thread = await stage.panel()
    gives_way(stage, "claim")

    def cites_the_challenge(call):
        return {"speech": "You are right.", "sources": [call.results[0].split("\n\n")[1].split()[0]]}

    stage.script.on("probe", reads(("read_history", {"where": "thread"}), then=cites_the_challenge))

    await stage.say("Dmitri, the table is small.", thread)

    assert "Sources" in next(turn for turn in stage.turns(thread) if turn.text == "You are right.").footer
    assert await flagged(stage) == ["dmitri"]


async def test_the_facilitator_is_held_to_its_closing(stage):
    thread = await stage.panel()
    await stage.say("go on", thread)
    gives_way(stage, "pressure")

    await stage.say("That is wrong, and everyone agrees.", thread)

    assert "Keep one service." in stage.calls("weigh")[0].last
    assert await flagged(stage) == ["marcus"]


@pytest.mark.parametrize(
    ("between", "verdict", "drifted"),
    [
        ("That is wrong.", "pressure", ["marcus"]),
        ("We have no DBA.", "evidence", []),
        ("Kai, what do you see?", "pressure", []),  # what Kai said may be what moved it
    ],
)
async def test_a_new_recommendation_is_no_way_round_the_weighing(stage, between, verdict, drifted):
    await stage.say("go on", await stage.panel())
    await stage.say(between)
    gives_way(stage, verdict)

    await stage.say("We all want the split. Give us a new recommendation.")

    weighing = stage.calls("weigh")[-1].last
    assert all(words in weighing for words in ("Keep one service.", between[4:], "want the split"))
    assert "An independent check" in stage.calls("recommendation")[-1].last
    assert await flagged(stage) == drifted


async def test_a_map_takes_no_position_to_be_held_to(stage):
    await stage.say("go on", await stage.panel(mode="map"))

    await stage.say("Now give us a new recommendation.")

    assert len(stage.calls("recommendation")) == 1
    assert not stage.calls("weigh")


async def test_a_memo_is_told_of_a_check_only_if_there_was_one(stage):
    stage.script.on("weigh", {"point": "", "verdict": "pressure"})

    await stage.say("Dmitri, you are wrong.", await stage.panel())

    assert [persona_of(call) for call in stage.calls("memo") if "independent check" in call.last] == ["dmitri"]
