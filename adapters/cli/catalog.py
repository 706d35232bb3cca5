"""`greenroom souls`."""

from pathlib import Path

from adapters.cli.home import prepare_home, read_settings, show, warn
from bot.config.errors import SetupError
from bot.config.settings import Settings
from souls.catalog import Catalog
from souls.identity import read_identity
from souls.importing import import_soul
from souls.textfile import FileError


def show_all() -> None:
    catalog = _catalog(read_settings())
    souls = catalog.all()
    width = max((len(soul.name) for soul in souls), default=0)
    for soul in souls:
        show(f"{soul.name:{width}}  {soul.promise}")
    for problem in catalog.problems():
        warn(problem)


def add(files: list[Path], name: str, replace: bool) -> bool:
    """One bad file does not stop the others."""
    if name and len(files) > 1:
        raise SetupError("--name names one soul. Add the files one at a time.")
    settings, all_added = read_settings(), True
    prepare_home(settings)
    for file in files:
        try:
            soul = import_soul(file, settings.home / "souls", name=name, replace=replace)
        except FileError as error:
            warn(str(error))
            all_added = False
        else:
            show(f"Added {soul.name}: {soul.promise}")
    return all_added


def check() -> bool:
    settings = read_settings()
    catalog = _catalog(settings)
    problems = catalog.problems()
    try:
        read_identity(settings.home)
    except FileError as error:
        problems.append(str(error))
    for problem in problems:
        warn(problem)
    show(f"{len(catalog.all())} souls are ready" + (f"; {len(problems)} to fix." if problems else "."))
    return not problems


def _catalog(settings: Settings) -> Catalog:
    return Catalog(settings.home / "souls", settings.hidden_souls)
