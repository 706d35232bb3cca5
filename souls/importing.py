"""Copies a SOUL.md-style file or a Character Card into the operator's catalog, as UTF-8 with a name and a promise."""

from contextlib import suppress
from pathlib import Path

import yaml

from souls.archetype import Archetype, build_archetype, imported_name, read_archetype
from souls.cards import MAX_CARD_BYTES, is_card, read_card
from souls.catalog import read_cached, soul_files
from souls.document import Document, read_document
from souls.textfile import MAX_CHARACTERS, FileError, read_text


def import_soul(source: Path, folder: Path, *, name: str = "", replace: bool = False) -> Archetype:
    """Importing the same file again changes nothing. `source` may be a folder that holds a SOUL.md."""
    with suppress(OSError):
        if source.is_dir():
            source /= "SOUL.md"
    document = _read_card_file(source) if is_card(source.name) else read_document(source)
    soul = build_archetype(document, name or imported_name(document, source), source)
    text = _render(document, soul)
    if len(text) > MAX_CHARACTERS:
        raise FileError(f"{source} is longer than {MAX_CHARACTERS:,} characters with its front matter. Shorten it.")
    target = _file_of(soul.name, folder)
    try:
        if target.exists() and not replace and not _holds(target, text):
            raise FileError(
                f"{source} was not added: {target} already exists and differs. "
                "Choose another name with --name, or overwrite it with --replace."
            )
        folder.mkdir(parents=True, exist_ok=True)
        # A running bot must never read half a file.
        partial = target.with_name(f".{target.name}.partial")
        partial.write_text(text, encoding="utf-8")
        partial.replace(target)
    except OSError as error:
        raise FileError(f"{target} cannot be written ({error.strerror}). Check the folder's permissions.") from None
    return read_archetype(target)


def _read_card_file(path: Path) -> Document:
    try:
        if not path.is_file():
            raise FileError(f"{path} is not a file. Check the path.")
        if path.stat().st_size > MAX_CARD_BYTES:
            raise FileError(f"{path} is larger than {MAX_CARD_BYTES >> 20} MB. Export the card as JSON.")
        return read_card(path.read_bytes())
    except OSError as error:
        raise FileError(f"{path} cannot be read ({error.strerror}). Check its path and permissions.") from None
    except ValueError as error:
        raise FileError(f"{path}: {error}") from None


def _render(document: Document, soul: Archetype) -> str:
    others = {key: value for key, value in document.fields.items() if key not in ("name", "promise")}
    fields = {"name": soul.name, "promise": soul.promise, **others}
    front = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=MAX_CHARACTERS)
    title = "" if f"# {document.title}" in document.body or not document.title else f"# {document.title}\n\n"
    return f"{title}---\n{front}---\n\n{document.body}\n"


def _file_of(name: str, folder: Path) -> Path:
    """The file that has this name now, whatever it is called, or else a new one."""
    usual = folder / f"{name}.md"
    for path in sorted(soul_files(folder), key=lambda path: path != usual):
        with suppress(FileError):
            if read_cached(path).name == name:
                return path
    return usual


def _holds(path: Path, text: str) -> bool:
    try:
        return read_text(path) == text
    except FileError:
        return False
