"""The built-in cast, and an operator's files."""

import pytest

from panel_agents.personas import Cast

NOOR = """---
name: Noor
role: Security Engineer
stance: I ask who could misuse this, and what it would cost them.
starts_from: who can reach what
facilitates: false
grounding: 8
camp: technical
colour: "#b91c1c"
emoji: lock
---

## How you think

You follow trust across every boundary.

## How you speak

Be dry and exact. Name the asset first. Never dramatise.
"""


def cast_with(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.md").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Cast(folder)


def test_the_cast_is_eight_stances_of_which_two_facilitate(tmp_path):
    cast = Cast(tmp_path / "absent")
    members = cast.members()

    assert {key: persona.role for key, persona in members.items()} == {
        "mara": "Principal Product Designer",
        "jonas": "Senior Frontend Engineer",
        "priya": "Principal User Researcher",
        "dmitri": "Staff Backend Engineer",
        "eleanor": "Distinguished Engineer",
        "marcus": "Chief Product Officer",
        "soleil": "Creative Director",
        "kai": "AI Engineer",
    }
    assert [key for key, persona in members.items() if persona.facilitates] == ["marcus", "priya"]
    assert cast.avatars().keys() == members.keys()
    for persona in members.values():
        assert all(f"## How you {verb}" in persona.definition for verb in ("think", "investigate", "speak"))
        assert ("## How you facilitate" in persona.definition) == persona.facilitates


@pytest.mark.parametrize(
    "saved",
    [
        NOOR.encode("utf-8-sig"),
        NOOR.encode("utf-16"),
        NOOR.replace("\n", "\r\n"),
        "\n\n" + NOOR.replace("\n", "  \n"),
        NOOR.replace('"#b91c1c"', "“#b91c1c”").replace("false", "No").replace("lock", ":lock:"),
        NOOR.replace('colour: "#b91c1c"', "Color: #b91c1c").replace("starts_from", "Starts from"),
        NOOR.replace("role: Security Engineer", "role: |\n  Security\n  Engineer"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "stray spaces", "word processor", "other spellings", "block"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    clean = cast_with(tmp_path, noor=NOOR).members()["noor"]
    noor = cast_with(tmp_path, noor=saved).members()["noor"]

    assert vars(noor) | {"definition": noor.definition.split()} == vars(clean) | {
        "definition": clean.definition.split()
    }
    assert (noor.grounding, noor.manner) == (8, "Be dry and exact. Name the asset first.")


def test_a_role_and_a_stance_are_enough(tmp_path):
    persona = cast_with(tmp_path, **{"Mary Ann": "---\nrole: Lawyer\nstance: Who is liable?\n---"}).members()[
        "mary-ann"
    ]
    assert (persona.name, persona.facilitates, persona.grounding) == ("Mary Ann", False, 5)


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        ("", "Add a `role:` line"),
        (NOOR.replace("stance:", "stanse:"), "Add a `stance:` line"),
        (NOOR.replace("false", "maybe"), "Write true or false"),
        (NOOR.replace("grounding: 8", "grounding: 11"), "from 1 to 10"),
        (NOOR.replace("#b91c1c", "red"), "like #3b82f6"),
        (NOOR.replace("lock\n---", "lock"), "not closed"),
        (b"\x00\x01\x02" * 50, "not a text file"),
    ],
    ids=["empty", "stance", "facilitates", "grounding", "colour", "unclosed", "binary"],
)
def test_a_bad_file_names_its_fix_and_costs_nobody_else(tmp_path, content, fix):
    cast = cast_with(tmp_path, kai=content, noor=NOOR)

    (problem,) = cast.problems()
    assert "kai.md" in problem
    assert fix in problem
    assert cast.members()["kai"].role == "AI Engineer"
    assert "noor" in cast.members()


def test_files_take_effect_without_a_restart(tmp_path):
    cast = Cast(tmp_path)
    assert cast.members()["kai"].name == "Kai"
    (tmp_path / "Kai.MD").write_text(NOOR)
    (tmp_path / "Kai.PNG").write_bytes(b"picture")
    (tmp_path / ".#kai.md").write_text("an editor's lock")
    assert (cast.members()["kai"].name, cast.avatars()["kai"].parent, cast.problems()) == ("Noor", tmp_path, [])
    (tmp_path / "Kai.MD").unlink()
    assert cast.members()["kai"].name == "Kai"
