"""The folders are the catalog: the built-in souls, then the operator's, which win. Every call sees today's files."""

import random
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from souls.archetype import Archetype, file_name, read_archetype
from souls.document import slug
from souls.textfile import FileError

BUILT_IN = Path(__file__).with_name("archetypes")
_SUFFIXES = (".md", ".markdown", ".txt")
_NOT_SOULS = ("readme", "license", "licence")


class EmptyCatalogError(LookupError):
    """There is no soul to draw."""


class Catalog:
    def __init__(self, folder: Path, hidden: Collection[str] = ()) -> None:
        self._folder = folder
        self._hidden = {slug(name) for name in hidden} - {""}

    def all(self) -> list[Archetype]:
        souls, _ = self._scan()
        return [souls[name] for name in sorted(souls)]

    def get(self, name: str) -> Archetype | None:
        souls, _ = self._scan()
        return souls.get(slug(name))

    def problems(self) -> list[str]:
        _, problems = self._scan()
        return problems

    def draw(self) -> Archetype:
        if not (souls := self.all()):
            raise EmptyCatalogError("There are no souls. Add one with `greenroom souls add FILE`.")
        return random.choice(souls)

    def _scan(self) -> tuple[dict[str, Archetype], list[str]]:
        problems: list[str] = []
        built_in = self._read_folder(BUILT_IN, problems)
        problems += (
            f"`{name}` is not a built-in soul, so it cannot be hidden. Correct GREENROOM_HIDDEN_SOULS."
            for name in sorted(self._hidden - {"all", *built_in})
        )
        shown = {name: soul for name, soul in built_in.items() if self._hidden.isdisjoint((name, "all"))}
        return shown | self._read_folder(self._folder, problems), problems

    def _read_folder(self, folder: Path, problems: list[str]) -> dict[str, Archetype]:
        found: list[tuple[Path, Archetype]] = []
        try:
            paths = soul_files(folder)
        except FileError as error:
            problems.append(str(error))
            return {}
        for path in paths:
            try:
                found.append((path, read_cached(path)))
            except FileError as error:
                problems.append(str(error))
        owners: dict[str, tuple[Path, Archetype]] = {}
        # Of two files with one name, the copy loses to the file that is named after the soul.
        for path, soul in sorted(found, key=lambda pair: file_name(pair[0]) != pair[1].name):
            owner, _ = owners.setdefault(soul.name, (path, soul))
            if owner != path:
                problems.append(f"{path} is ignored: {owner} is also named `{soul.name}`. Change its `name:`.")
        return {name: soul for name, (_, soul) in owners.items()}


def read_cached(path: Path) -> Archetype:
    try:
        status = path.stat()
    except OSError:
        return read_archetype(path)  # for its account of what is wrong
    return _read_version(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


@lru_cache(maxsize=2048)
def _read_version(path: Path, version: tuple[int, ...]) -> Archetype:
    return read_archetype(path)


def built_in_names() -> frozenset[str]:
    return frozenset(path.stem for path in soul_files(BUILT_IN))


def soul_files(folder: Path) -> list[Path]:
    """`NAME.md`, and `NAME/SOUL.md` as collections of souls are laid out. Editors' droppings are passed over."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~"))]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise FileError(f"{folder} cannot be read ({error.strerror}). Make it a folder you may open.") from None
    files = [path for path in entries if path.suffix.lower() in _SUFFIXES and path.stem.lower() not in _NOT_SOULS]
    return files + [inner for path in entries if not path.suffix for inner in _soul_md_in(path)]


def _soul_md_in(folder: Path) -> list[Path]:
    try:
        return [path for path in sorted(folder.iterdir()) if path.name.lower() == "soul.md"]
    except OSError:
        return []
