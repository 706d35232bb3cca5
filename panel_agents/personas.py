"""The cast: the built-in personas, and the operator's files that add to them or take their place."""

import re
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
    fields = document.fields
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
        self._built_in = {persona.key: persona for persona in map(read_persona, _files(BUILT_IN))}
        self._members = self._built_in
        self._problems: list[str] = []
        self._read_at: list[tuple[Path, int, int]] = []

    def members(self) -> Members:
        self._refresh()
        return self._members

    def problems(self) -> list[str]:
        self._refresh()
        return self._problems

    def avatars(self) -> dict[str, Path]:
        """A persona's picture is the PNG file beside its definition."""
        pictures = [*BUILT_IN.glob("*.png"), *self._folder.glob("*.png")]
        return {slug(path.stem): path for path in pictures}

    def _refresh(self) -> None:
        stamps = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in _files(self._folder)]
        if stamps == self._read_at:
            return
        self._members, self._problems, self._read_at = dict(self._built_in), [], stamps
        for path, _, _ in stamps:
            try:
                persona = read_persona(path)
            except FileError as error:
                self._problems.append(str(error))
            else:
                self._members[persona.key] = persona


def _files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if path.suffix.lower() == ".md" and path.name[0] != "." and path.is_file()]
