"""The longer things that the bot says, and its instructions on tools. They are files in `bot/texts/`."""

from pathlib import Path

from souls.templates import Templates

TEXTS = Templates(Path(__file__).parent.parent / "texts")
