"""The operator's settings and folder, as every command starts from them."""

import os
import stat
import sys

from adapters.terminal.safe import printable
from bot.errors import SetupError
from bot.settings import Settings, load_settings, misspelt_settings
from souls.identity import seed_identity


def show(text: str) -> None:
    """Text from files and models does nothing to the terminal, whatever its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(printable(text).encode(encoding, errors="replace").decode(encoding) + "\n")


def warn(text: str) -> None:
    sys.stderr.write(f"greenroom: {printable(text)}\n")


def read_settings() -> Settings:
    for problem in misspelt_settings():
        warn(problem)
    return load_settings()


def prepare_home(settings: Settings) -> None:
    home = settings.home
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = home.stat()
        # A folder that is someone else's, or shared like /tmp, is not ours to lock.
        if hasattr(os, "geteuid") and status.st_uid == os.geteuid() and not status.st_mode & stat.S_ISVTX:
            home.chmod(0o700)
        for folder in ("souls", "personas"):
            (home / folder).mkdir(exist_ok=True)
        seed_identity(home)
    except OSError as error:
        raise SetupError(
            f"Cannot use {home}: {error.strerror}. Set GREENROOM_HOME to a folder you can write."
        ) from None
