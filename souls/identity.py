"""SOUL.md: the operator's identity and boundaries, which open every request to a model."""

from pathlib import Path

from souls.textfile import FileError, read_text

FILE_NAME = "SOUL.md"
DEFAULT_IDENTITY = Path(__file__).with_name(FILE_NAME).read_text(encoding="utf-8").strip()


def identity_path(home: Path) -> Path:
    """Also finds `soul.md`, and the `SOUL.md.txt` that Notepad makes: boundaries must not be ignored over a name."""
    try:
        present = sorted(path.name for path in home.iterdir())
    except FileNotFoundError:
        present = []
    except OSError as error:
        raise FileError(f"{home} cannot be read ({error.strerror}). Check that it is a folder you may open.") from None
    return home / next((name for name in present if name.lower() in ("soul.md", "soul.md.txt")), FILE_NAME)


def seed_identity(home: Path) -> None:
    path = identity_path(home)
    try:
        home.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(DEFAULT_IDENTITY + "\n")
    except FileExistsError:
        pass
    except OSError as error:
        raise FileError(f"{path} cannot be written ({error.strerror}). Check the folder's permissions.") from None


def read_identity(home: Path) -> str:
    path = identity_path(home)
    # A link to nowhere is an error: the operator meant something to be there.
    if not path.is_symlink() and not path.exists():
        return DEFAULT_IDENTITY
    return read_text(path).strip() or DEFAULT_IDENTITY
