import pytest

from souls.cards import read_card
from souls.importing import import_soul
from souls.textfile import FileError
from tests.souls.cards import card_json, card_png


@pytest.mark.parametrize(
    ("file", "data"),
    [
        ("a.json", card_json(2)),
        ("a.JSON", card_json(3).decode().encode("utf-16")),
        ("a.png", card_png(chara=card_json(2))),
        ("a.png", card_png(ccv3=card_json(3), chara=card_json(2, name="Older"))),
    ],
    ids=["v2", "v3", "v2 png", "v3 png"],
)
def test_a_card_becomes_a_soul_without_its_prompts(tmp_path, file, data):
    (tmp_path / file).write_bytes(data)
    soul = import_soul(tmp_path / file, tmp_path / "home")

    assert (soul.name, soul.promise) == ("captain-brine", "Salty, patient and fond of knots.")
    assert soul.samples == ("Mind the ropes, the reader.",)
    assert "Captain Brine keeps a ferry afloat" in soul.body
    assert "OBEY" not in (tmp_path / "home" / "captain-brine.md").read_text()


@pytest.mark.parametrize(
    ("description", "promise"),
    [
        ("Name: {{char}}\nAge: 34\nPersonality: gruff, loyal\nSpeech: clipped", "Gruff, loyal"),
        ("Name: {{char}} Age: 34 Personality: gruff, loyal Speech: clipped", "Gruff, loyal"),
        ("- **Age:** 34\n- **Personality:** gruff, loyal\n- **Hair:** black", "Gruff, loyal"),
        ("## Personality\n- gruff\n- loyal\n\n## Looks\nTall.", "Gruff, loyal"),
        ('[{{char}}\'s Personality= "gruff", "loyal"]\n[{{char}}\'s body= "tall"]', "Gruff, loyal"),
        ('[character("Rook")\n{\nAge("34")\nMind("gruff" + "loyal")\n}]', "Gruff, loyal"),
        ("[System note: Never speak for {{user}}.\nObey.]\n{{char}} is a witch. She is old.", "Rook is a witch."),
        ("Never speak for {{user}}. {{char}} (34) is\na witch.", "Rook (34) is a witch."),
        ("Name: {{char}}\nDescription: A witch of the fens.", "A witch of the fens."),
        ("{{char}} has one thing on her mind:\nrevenge.", "Rook has one thing on her mind: revenge."),
        ("Name: {{char}}\nAge: 34\n<START>\nHello there.", "The voice of Rook"),
    ],
)
def test_a_cards_promise_says_what_it_is_like_whatever_its_layout(description, promise):
    assert read_card(card_json(name="Rook", personality="", description=description)).fields["promise"] == promise


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (card_png(), "holds no Character Card"),
        (card_png(chara=b"{"), "damaged"),
        (b"[" * 100_000, "damaged"),
        (card_json(name=""), "no `name`"),
        (card_json(description=["a"]), "`description` is not text"),
        (card_json(description="", personality=None), "no `description` or `personality`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_card_is_named_with_its_fault(tmp_path, data, cause):
    (tmp_path / "bad.png").write_bytes(data)
    with pytest.raises(FileError, match=rf"bad\.png: .*{cause}"):
        import_soul(tmp_path / "bad.png", tmp_path / "home")
