"""`greenroom decisions`: writes an audience's decisions into a folder, as MADR files."""

import asyncio
from pathlib import Path

from adapters.cli.home import read_settings, show
from adapters.cli.stored import reading
from bot.config.errors import SetupError
from bot.config.settings import Settings
from bot.decisions.madr import as_madr
from bot.ports.posts import File
from panel_agents.memory import day_of
from panel_agents.transcript import clipped, one_line
from storage.database import Transaction

_AT_ONCE = 500


def run(folder: Path | None, audience: str) -> None:
    asyncio.run(_run(read_settings(), folder, audience))


async def _run(settings: Settings, folder: Path | None, wanted: str) -> None:
    async with reading(settings) as tx:
        audiences = await tx.decisions.audiences()
        if not audiences:
            raise SetupError("No decision is stored. Record one in the chat: /greenroom decided keep one service")
        if folder is None:
            await _list(tx, audiences)
            return
        matching = [key for key, _, _ in audiences if wanted in ("", key, key.rpartition("/")[2])]
        if len(matching) != 1:
            fault = "Several audiences have decisions" if matching else f"{wanted} has no decisions"
            raise SetupError(f"{fault}. `greenroom decisions` lists them; name one with --audience.")
        written = after = 0
        while page := await tx.decisions.page(matching[0], after, _AT_ONCE):
            await asyncio.to_thread(_write, folder, [await as_madr(tx, decision) for decision in page])
            written, after = written + len(page), page[-1].id
    show(f"Wrote {written} decision{'' if written == 1 else 's'} of {matching[0]} to {folder}")


async def _list(tx: Transaction, audiences: list[tuple[str, int, float]]) -> None:
    for audience, count, at in audiences:
        latest = "".join(clipped(one_line(each.text), 50) for each in await tx.decisions.standing(audience, 1))
        show(f"{count:>5}  {day_of(at)}  {audience}  {latest}")
    show("Write one audience's as files with `greenroom decisions docs/decisions --audience AUDIENCE`.")


def _write(folder: Path, files: list[File]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (folder / file.name).write_text(file.text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None
