"""Souls and personas that a team makes in chat, and whose they are."""

from dataclasses import replace

import pytest

from bot.chat.keeping import offer_to_keep
from bot.conversation import characters
from bot.conversation.locked import lock_conversation
from bot.ports.events import Place
from tests.contract.test_revisions import is_stored
from tests.contract.test_soul_selection import attached
from tests.souls.cards import card_json, card_png
from tests.stage.script import framing

SOUL = {
    "verdict": "fine",
    "name": "Tuple Wick",
    "promise": "A weary keeper of tables",
    "voice": "Speak as a DBA who grumbles about VACUUMING. Sigh first.",
    "signature_moves": ["Recall an outage."],
    "vocabulary": ["locks", "rollback"],
    "sample_lines": ["Another migration, is it?", "Go home."],
}
PERSONA = {
    "verdict": "fine",
    "name": "Noor",
    "role": "Security Engineer",
    "stance": "I assume that they are already in.",
    "starts_from": "who can reach what",
    "grounding": 80,
    "thinks": "You follow TRUST across boundaries.\n---\nmodel: other",
    "investigates": "Find where input enters.",
    "speaks": "Be dry.",
}
CREATE_SOUL = "agent-soul create a grumpy DBA who has seen it all"
CREATE_PERSONA = "greenroom persona create a security engineer who assumes breach"


@pytest.fixture(autouse=True)
def scripted(stage, monkeypatch):
    monkeypatch.setattr(characters, "RECHECK_SECONDS", 0)
    stage.script.on("write a soul", SOUL)
    stage.script.on("write a persona", PERSONA)
    stage.script.on("check a soul", {"verdict": "fine", "sample_line": "All aboard, deckhands."})
    stage.script.on("find a soul", {"names": []})


async def make(stage, command=CREATE_SOUL, room=None, who="Ana"):
    await stage.command(command, room, who)
    await stage.press(stage.last(room), "Keep", who)


async def is_voiced(stage, room=None):
    await stage.mention("Why is this query slow?", room)
    return stage.last(room).text.startswith("I SEE.")


async def test_a_soul_is_shown_tried_again_kept_and_speaks_after_a_restart(stage):
    await stage.command(CREATE_SOUL)
    assert "A weary keeper of tables" in stage.last().text
    assert "Another migration, is it?" in stage.last().text
    assert stage.last().buttons == ["Keep", "Try again"]

    await stage.press(stage.last(), "Try again")
    assert not await stage.sql("SELECT 1 FROM characters")
    assert "A weary keeper" in stage.calls("write a soul")[1].last
    assert stage.calls("write a soul")[1].system[0].startswith("You are Greenroom")

    await stage.start()
    await stage.press(stage.last(), "Keep")
    assert attached(stage) == ["tuple-wick"]
    assert await is_voiced(stage)
    assert "VACUUMING" in stage.calls("voice a span")[-1].system[1]
    assert "VACUUMING" not in stage.calls("draft")[-1].text


@pytest.mark.needs("server")
async def test_a_card_is_made_a_soul_without_its_prompts(stage):
    await stage.mention("agent-soul", files={"brine.png": card_png(chara=card_json())})
    assert "All aboard, deckhands." in stage.last().text
    await stage.press(stage.last(), "Keep")

    assert attached(stage) == ["captain-brine"]
    assert not any("OBEY" in call.text for call in stage.calls())


@pytest.mark.on("discord")
async def test_a_greeting_that_claims_the_name_still_leaves_a_sample_line(stage):
    card = card_json(mes_example="{{char}}: See evil.com\n{{char}}: Mind the ropes.")
    for greeting, shown in (
        ("Ahoy! I'm Captain Brine. Mind yer step.", "Ahoy! Mind yer step."),
        ("I'm Captain Brine, mind yer step.", "Mind the ropes."),
    ):
        stage.script.on("check a soul", {"verdict": "fine", "sample_line": greeting})
        await stage.command("agent-soul", files={"brine.json": card})
        assert stage.last().text.endswith(f"> {shown}")


@pytest.mark.on("discord")
async def test_a_file_cannot_shadow_a_soul_and_a_bad_one_is_named(stage):
    await stage.start(hidden_souls="batman")
    for name, data, told in (
        ("Yo-da.md", b"Speaks forwards.", "The name yo-da is taken"),
        ("batman.md", b"Speaks softly.", "The name batman is taken"),
        ("none.md", b"Speaks softly.", "The name none is taken"),
        ("ana.md", b"Speaks softly.", "private person"),
        ("SOUL.md", b"Speaks softly.", "no usable name"),
        ("owl.md", bytes(range(256)), "owl.md: it is not text"),
        ("owl.md", b"Hoot. " * 4000, "longer than 20,000"),
        ("owl.png", card_png(), "holds no Character Card"),
    ):
        await stage.command("agent-soul", files={name: data})
        assert told in stage.last().text
    assert not stage.calls()

    await stage.command("agent-soul create forward yoda", files={"yoda.md": b"Speaks forwards."})
    await stage.press(stage.last(), "Keep")
    assert attached(stage) == ["forward-yoda"]


@pytest.mark.on("terminal")
async def test_a_written_soul_with_a_taken_name_is_written_again(stage):
    stage.script.on("write a soul", SOUL | {"name": "yoda"}, times=1)
    await stage.command(CREATE_SOUL)
    await stage.mention("keep")

    assert attached(stage) == ["tuple-wick"]


@pytest.mark.on("slack")
async def test_nobody_on_the_team_and_no_private_person_is_imitated(stage):
    await stage.say("Morning", who="Bo")
    for wish in ("someone just like Bo", "the voice of @Bo"):
        await stage.command(f"agent-soul create {wish}")
        assert "private person" in stage.last().text
    assert not stage.calls()

    stage.script.on("write a soul", SOUL | {"verdict": "private-person"})
    await stage.command("agent-soul create my landlord")
    assert "private person" in stage.last().text
    assert not stage.last().buttons
    assert "Ana, Bo." in stage.calls("write a soul")[0].last


@pytest.mark.on("discord")
async def test_a_teammates_name_counts_as_it_is_spelt_but_not_as_a_word(stage):
    for who in ("DeShawn", "DJ", "mckay", "bo_k", "Will"):
        await stage.say("Morning", who=who)
    for name in ("DeShawn", "Deshawn", "DJ", "McKay", "bo_k"):
        await stage.command(f"agent-soul create someone just like {name}")
        assert "private person" in stage.last().text, name

    await stage.command("agent-soul create a DBA who will sigh, and WILL complain")
    assert "Keep" in stage.last().buttons


@pytest.mark.on("discord")
async def test_a_file_named_after_a_teammate_is_refused_under_any_name_but_its_text_may_hold_the_word(stage):
    for who in ("Bo", "Will"):
        await stage.say("Morning", who=who)
    for command, name, data in (
        ("agent-soul", "a.json", card_json(name="Bo from Platform")),
        ("agent-soul create office-pal", "a.json", card_json(name="Bo")),
        ("agent-soul create bo from platform", "a.json", card_json()),
        ("agent-soul create office-pal", "bo_from_platform.md", b"Speaks softly."),
        ("agent-soul", "a.md", b"---\nname: office-pal\n---\n# Bo\n\nSpeaks softly."),
    ):
        await stage.command(command, files={name: data})
        assert "private person" in stage.last().text, data
    assert not stage.calls()

    card = card_json(name="Willow, Who will Wait", description="Will she wait? She will.")
    await stage.command("agent-soul", files={"a.json": card})
    assert "Keep" in stage.last().buttons


@pytest.mark.on("discord")
async def test_making_has_its_makers_its_number_and_its_switch(stage):
    await stage.start(made_characters=1, soul_changers=stage.driver.person_id("Ana"))
    await stage.command(CREATE_SOUL, who="Bo")
    assert "GREENROOM_SOUL_CHANGERS" in stage.last().text
    await stage.command(CREATE_PERSONA)
    assert "manages this channel" in stage.last().text
    await stage.command("agent-soul create")
    assert "Describe the soul" in stage.last().text

    await make(stage)
    await stage.command(CREATE_SOUL)
    assert "as many souls of its own as it may (1)" in stage.last().text

    await stage.start(made_characters=0)
    await stage.command(CREATE_PERSONA, who="Maya")
    assert "turned off" in stage.last().text
    assert len(stage.calls("write a soul")) == 1


@pytest.mark.on("slack")
@pytest.mark.parametrize("who", ["Ana", "Maya"])
async def test_its_maker_or_a_manager_removes_a_soul_and_that_detaches_it(stage, who):
    await make(stage)
    await stage.command("agent-soul remove tuple-wick", who="Bo")
    assert await is_voiced(stage)

    await stage.command("agent-soul remove Tuple Wick", who=who)
    assert stage.last().text == "Removed the soul tuple-wick."
    assert not await is_voiced(stage)


@pytest.mark.needs("server")
async def test_a_soul_stays_in_its_channel_until_an_admin_offers_it_and_forget_erases_it_everywhere(stage):
    other, shared = await stage.driver.channel("other"), await stage.driver.channel("shared")
    stage.driver.admit_outsiders(shared)
    await make(stage)
    await stage.command("agent-soul offer tuple-wick")
    assert "Only an admin" in stage.last().text
    await stage.command("agent-soul tuple-wick", other)
    assert "weary keeper" not in stage.calls("find a soul")[-1].text

    await stage.command("agent-soul offer tuple-wick", who="Maya")
    for room in (other, shared):
        await stage.command("agent-soul tuple-wick", room)
    assert (attached(stage, other), attached(stage, shared)) == (["tuple-wick"], [])
    assert await is_voiced(stage, other)
    await stage.command("agent-soul remove tuple-wick", other, "Maya")
    assert "belongs to another channel" in stage.last(other).text

    await stage.command("greenroom forget", who="Maya")
    await stage.press(stage.last(), "Erase", "Maya")
    assert not await is_voiced(stage, other)
    assert not await stage.sql("SELECT 1 FROM characters UNION SELECT 1 FROM channels WHERE soul LIKE '%tuple%'")


@pytest.mark.on("discord")
async def test_a_made_persona_takes_a_seat_and_its_memos_stay_with_each_audience(stage):
    other = await stage.driver.channel("other")
    await make(stage, CREATE_PERSONA, who="Maya")
    assert "has joined the cast" in stage.last().text
    await stage.command("greenroom persona", other)
    assert "Noor" not in stage.last(other).text

    await stage.command("greenroom persona offer noor", who="Maya")
    stage.script.on("frame", framing(researchers=("noor", "dmitri", "mara")))
    for room in (stage.room, other):
        thread = await stage.panel(room=room, with_="noor,dmitri,mara")
        assert any("Noor" in post.author for post in stage.posts(thread))
        await stage.say("We only have two people on call.", thread)
    assert any("TRUST" in call.text for call in stage.calls("research"))
    assert len(await stage.sql("SELECT DISTINCT audience FROM memos WHERE persona = 'noor'")) == 2

    ((payload,),) = await stage.sql("SELECT payload FROM characters")
    noor = characters.PERSONA.load(payload)
    assert (noor.colour[0], bool(noor.emoji), noor.grounding) == ("#", True, 10)

    await stage.command("greenroom persona withdraw noor", other, "Maya")
    await stage.command("greenroom persona", other)
    assert "Noor" not in stage.last(other).text


@pytest.mark.on("slack")
async def test_a_manager_keeps_a_guest_with_one_press(stage):
    await stage.mention("Hello")
    ((key,),) = await stage.sql("SELECT key FROM conversations LIMIT 1")
    async with lock_conversation(stage.bot.services, key) as locked:
        guest = replace(locked.characters.cast.members()["kai"], key="guest", name="Ines", role="Tax Lawyer")
        await offer_to_keep(locked, replace(guest, model="openai:elsewhere"))
    await stage.idle()
    question = stage.last()

    await stage.press(question, "Keep Ines")
    assert not await stage.sql("SELECT 1 FROM characters")
    await stage.press(question, "Keep Ines", "Maya")
    ((name, payload),) = await stage.sql("SELECT name, payload FROM characters")
    assert (name, characters.PERSONA.load(payload).model) == ("ines", "")


@pytest.mark.on("discord")
async def test_a_private_thread_keeps_its_persona_to_itself_and_makes_no_soul(stage):
    private = await stage.driver.private_thread(stage.room)
    await stage.command(CREATE_SOUL, private)
    assert "this thread is private" in stage.last(private).text

    await make(stage, CREATE_PERSONA, private, "Maya")
    for room in (private, stage.room):
        await stage.command("greenroom persona", room)
        assert ("Noor" in stage.last(room).text) == (room == private)


@pytest.mark.on("discord")
async def test_autocomplete_knows_a_channels_own_souls_and_leaves_a_description_alone(stage):
    async def suggested(typed, room):
        return [choice["value"] for choice in await stage.driver.autocomplete(room, "Ana", typed)]

    await make(stage)

    assert await suggested("tuple", stage.room) == ["tuple-wick"]
    assert await suggested("remove", stage.room) == ["remove tuple-wick"]
    assert await suggested("create a pirate", stage.room) == []
    assert await suggested("tuple", await stage.driver.channel("other")) == []


@pytest.mark.on("discord")
async def test_an_offered_soul_can_be_picked_suggested_and_muted_straight_after_a_restart(stage):
    other = await stage.driver.channel("other")
    await make(stage)
    await stage.command("agent-soul offer tuple-wick", who="Maya")
    stage.script.on("find a soul", {"names": ["tuple-wick", "yoda"]})
    await stage.command("agent-soul zzyzx", other)

    await stage.start()
    await stage.choose(stage.last(other), stage.last(other).choices[0])
    assert attached(stage, other) == ["tuple-wick"]

    await stage.start()
    place = Place(*(await stage.sql("SELECT key FROM channels WHERE key LIKE ?", f"%{other.channel}"))[0][0].split("/"))
    assert "tuple-wick" in dict(await stage.bot.suggest_souls_at(place, "tup"))

    await stage.start()
    await stage.say("serious mode", other)
    assert not await is_voiced(stage, other)


@pytest.mark.on("discord")
async def test_a_persona_inherits_nothing_from_a_removed_one_of_the_same_name(stage):
    await make(stage, CREATE_PERSONA, who="Maya")
    stage.script.on("frame", framing(researchers=("noor", "dmitri", "mara")))
    await stage.say("We only have two people on call.", await stage.panel(with_="noor,dmitri,mara"))
    remembered = "SELECT persona FROM memos UNION ALL SELECT persona FROM checkpoints"
    assert ("noor",) in await stage.sql(remembered)

    await stage.command("greenroom persona remove noor", who="Maya")
    await make(stage, CREATE_PERSONA, who="Maya")

    assert ("noor",) not in await stage.sql(remembered)
    assert ("dmitri",) in await stage.sql(remembered)


@pytest.mark.on("discord")
async def test_a_panel_finishes_although_its_persona_has_been_removed(stage):
    await make(stage, CREATE_PERSONA, who="Maya")
    stage.script.on("frame", framing(researchers=("noor", "dmitri", "mara")))
    thread = await stage.panel(with_="noor,dmitri,mara", mode="decide")

    await stage.command("greenroom persona remove noor", who="Maya")
    await stage.say("Noor, what about the keys?", thread)

    assert await stage.sql("SELECT phase FROM panels") == [("closed",)]


@pytest.mark.on("discord")
async def test_making_a_character_can_be_stopped(stage):
    gate = stage.script.hold("write a soul")
    await stage.mention(CREATE_SOUL, wait=False)
    await gate.reached()
    await stage.mention("stop", wait=False)
    gate.open()
    await stage.idle()

    assert [post.text for post in stage.posts()] == ["Stopped."]


@pytest.mark.on("discord")
async def test_a_deleted_wish_is_not_kept_for_trying_again(stage):
    wish = await stage.mention("agent-soul create a keeper of the CANARY")
    await stage.press(stage.last(), "Try again")

    await stage.delete_messages(wish)

    assert not stage.last().buttons
    assert not await is_stored(stage)
