import random
from collections import Counter
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from souls.archetype import Archetype
from souls.catalog import Catalog, EmptyCatalogError, built_in_names
from souls.document import parse_document, slug
from souls.importing import import_soul
from souls.phrases import has_banned_phrase
from souls.textfile import FileError

PUBLIC = Path(__file__).parents[3] / "shared" / "data" / "souls"


def write(path, text="Speaks softly. Likes tea."):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_the_forty_built_ins_are_complete(built_ins, tmp_path):
    assert Catalog(tmp_path / "absent").problems() == []
    assert [soul.name for soul in built_ins] == sorted(built_in_names())
    assert len({soul.promise for soul in built_ins}) == 40
    for soul in built_ins:
        document = parse_document(soul.body)
        assert all(map(document.section, ("Voice", "Signature moves", "Vocabulary"))), soul.name
        assert len(soul.samples) >= 3, soul.name
        assert slug(document.section("Voice")).startswith(slug(soul.sketch) + "-"), soul.name
        assert not has_banned_phrase(soul.body), soul.name


def test_a_soul_survives_storage(built_ins):
    adapter = TypeAdapter(list[Archetype])
    assert adapter.validate_json(adapter.dump_json(built_ins)) == built_ins


def test_files_join_change_override_and_leave_without_a_restart(tmp_path):
    catalog = Catalog(tmp_path)
    built_in = catalog.get("yoda")
    path = write(tmp_path / "Yoda.MD")
    write(tmp_path / "aunt-may" / "SOUL.md")
    assert catalog.get("yoda").promise == catalog.get("Aunt May").promise == "Speaks softly. Likes tea."
    write(path, "Shouts.")
    assert catalog.get("yoda").promise == "Shouts."
    path.unlink()
    assert catalog.get("yoda") == built_in


def test_each_bad_file_is_named_and_takes_no_other_down(tmp_path):
    (tmp_path / "photo.md").write_bytes(bytes(range(256)))
    (tmp_path / "gone.md").symlink_to(tmp_path / "nowhere")
    write(tmp_path / "blank.md", "# Only a title")
    write(tmp_path / "off.md")
    write(tmp_path / "a copy.md", "---\nname: good\n---\nThe copy.")
    for name in ("good.md", "README.md", ".good.md.swp"):
        write(tmp_path / name)
    catalog = Catalog(tmp_path, hidden=["all"])
    assert [(soul.name, soul.body) for soul in catalog.all()] == [("good", "Speaks softly. Likes tea.")]
    names = ("blank.md", "gone.md", "off.md", "photo.md", "a copy.md")
    assert all(name in problem for name, problem in zip(names, catalog.problems(), strict=True))


def test_hiding_applies_to_built_ins_only_and_a_typo_is_reported(tmp_path):
    write(tmp_path / "yoda.md")
    catalog = Catalog(tmp_path, hidden=["Bill Burr", "yoda", "batmn"])
    assert catalog.get("bill-burr") is None
    assert catalog.get("yoda").promise == "Speaks softly. Likes tea."
    assert ["batmn" in problem for problem in catalog.problems()] == [True]


def test_the_draw_is_uniform(tmp_path, monkeypatch):
    monkeypatch.setattr(random, "choice", random.Random(1).choice)
    catalog = Catalog(tmp_path, hidden=sorted(built_in_names())[4:])
    counts = Counter(catalog.draw().name for _ in range(200))
    assert len(counts) == 4
    assert all(30 <= count <= 70 for count in counts.values())
    with pytest.raises(EmptyCatalogError):
        Catalog(tmp_path, hidden=["all"]).draw()


@pytest.mark.parametrize(
    ("path", "head", "name"),
    [
        ("x/y.md", "---\nname: Aunt May\n---\n# Other\n", "aunt-may"),
        ("x/SOUL.md", "# SOUL.md - The Night Owl\n", "night-owl"),
        ("x/SOUL.md", "# Dr. Quill — Soul\n", "dr-quill"),
        ("x/night_owl.soul.md", "", "night-owl"),
        ("owl/SOUL.md", "# SOUL.md - Who You Are\n", "owl"),
        ("x/y.md", "---\nname: ../../owl\n---\n", "owl"),
    ],
)
def test_an_import_finds_its_name(tmp_path, path, head, name):
    soul = import_soul(write(tmp_path / path, head + "Speaks softly."), tmp_path / "home")
    assert (soul.name, soul.promise) == (name, "Speaks softly.")
    assert [path.name for path in (tmp_path / "home").iterdir()] == [f"{name}.md"]


def test_an_import_loses_nothing(tmp_path):
    source = write(tmp_path / "a.md", "# Owl\n---\nAuthor: Ana: #1\ndescription: 'No'\n---\nHoots.\n\n---\n\nEnd.")
    import_soul(source, tmp_path / "home")
    stored = parse_document((tmp_path / "home" / "owl.md").read_text())
    assert stored.fields == {"name": "owl", "promise": "No", "author": "Ana: #1", "description": "No"}
    assert (stored.title, stored.body) == ("Owl", "Hoots.\n\n---\n\nEnd.")


def test_an_import_overwrites_only_when_told_to(tmp_path):
    home, source = tmp_path / "home", write(tmp_path / "owl.md")
    first = import_soul(source, home)
    assert import_soul(source, home) == first
    (home / "owl.md").rename(home / "renamed.md")
    write(source, "Screeches.")
    with pytest.raises(FileError, match=r"renamed\.md already exists.*--replace"):
        import_soul(source, home)
    assert Catalog(home).get("owl") == first
    assert import_soul(source, home, name="Barn Owl").name == "barn-owl"
    import_soul(source, home, replace=True)
    assert (Catalog(home).get("owl").body, Catalog(home).problems()) == ("Screeches.", [])


@pytest.mark.parametrize("name", ["off", "Random", "surprise me", "show all", "🎉", "x" * 65])
def test_an_unusable_name_is_refused(tmp_path, name):
    with pytest.raises(FileError, match=r"owl\.md"):
        import_soul(write(tmp_path / "owl.md"), tmp_path / "home", name=name)
    assert not (tmp_path / "home").exists()


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public SOUL.md collection is not here")
def test_a_public_collection_imports_whole(tmp_path):
    sources = sorted(PUBLIC.glob("*/SOUL.md"))
    for source in sources:
        soul = import_soul(source, tmp_path)
        assert (soul.name, soul.body) == (source.parent.name, source.read_text("utf-8").strip())
        assert 20 <= len(soul.promise) <= 140
    assert len({soul.promise for soul in Catalog(tmp_path, hidden=["all"]).all()}) == len(sources) > 0
