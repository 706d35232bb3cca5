"""The cast: the built-in personas, and the operator's files that add to them or take their place."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from souls.document import first_sentences, read_document, slug
from souls.textfile import FileError

BUILT_IN = Path(__file__).parent / "cast"
_ANSWERS = {"true": True, "yes": True, "false": False, "no": False, "": False}


@dataclass(frozen=True)
class Persona:
    key: str
    name: str
    role: str
    stance: str
    starts_from: str
    facilitates: bool
    grounding: int  # the most empirical speaks first
    camp: str  # a panel whose researchers share one camp has no contrarian
    colour: str
    emoji: str
    definition: str
    manner: str  # all of the definition that a small model gets


Members = dict[str, Persona]


def read_persona(path: Path) -> Persona:
    document = read_document(path)
    fields = {name: " ".join(value.split()) for name, value in document.fields.items()}
    for required in ("role", "stance"):
        if not fields.get(required):
            raise FileError(f"{path}: `{required}` is missing. Add a `{required}:` line to the front matter.")
    facilitates = _ANSWERS.get(fields.get("facilitates", "").lower())
    if facilitates is None:
        raise FileError(f"{path}: `facilitates` is {fields['facilitates']!r}. Write true or false.")
    grounding = fields.get("grounding") or "5"
    if not re.fullmatch(r"10|[1-9]", grounding):
        raise FileError(f"{path}: `grounding` is {grounding!r}. Write a whole number from 1 to 10.")
    colour = fields.get("colour") or fields.get("color", "")
    if colour and not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        raise FileError(f"{path}: `colour` is {colour!r}. Write it like #3b82f6.")
    key = slug(path.stem)
    if not key:
        raise FileError(f"{path}: the file's name is the persona's, and has no letters. Rename it.")
    return Persona(
        key=key,
        name=fields.get("name") or key.replace("-", " ").title(),
        role=fields["role"],
        stance=fields["stance"],
        starts_from=fields.get("starts_from") or f"the concerns of a {fields['role']}",
        facilitates=facilitates,
        grounding=int(grounding),
        camp=fields.get("camp", "").lower() or key,
        colour=colour,
        emoji=fields.get("emoji", "").strip(":"),
        definition=document.body.strip(),
        manner=first_sentences(document.section("How you speak"), 2),
    )


class Cast:
    """Reads the operator's folder again whenever it changes. A bad file costs only its own persona."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._built_in = {persona.key: persona for persona in map(read_persona, _files(BUILT_IN, ".md"))}
        self._members = self._built_in
        self._problems: list[str] = []
        self._read_at: dict[Path, tuple[int, int]] = {}

    def members(self) -> Members:
        self._refresh()
        return self._members

    def problems(self) -> list[str]:
        self._refresh()
        return self._problems

    def avatars(self) -> dict[str, Path]:
        """A persona's picture is the PNG file beside its definition."""
        return {slug(path.stem): path for folder in (BUILT_IN, self._folder) for path in _files(folder, ".png")}

    def _refresh(self) -> None:
        stamps = _files(self._folder, ".md")
        if stamps == self._read_at:
            return
        self._members, self._problems, self._read_at = dict(self._built_in), [], stamps
        for path in stamps:
            try:
                persona = read_persona(path)
            except FileError as error:
                self._problems.append(str(error))
            else:
                self._members[persona.key] = persona


def _files(folder: Path, suffix: str) -> dict[Path, tuple[int, int]]:
    """Each with when it last changed and its size. An editor may remove a file at any moment."""
    stamps = {}
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            with suppress(OSError):
                if path.suffix.lower() == suffix and path.name[0] != "." and path.is_file():
                    stamps[path] = path.stat().st_mtime_ns, path.stat().st_size
    return stamps
