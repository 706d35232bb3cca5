from bot.ports.model import Request, Tier, Tool
from souls.prompt import Prompt, Turn

READ = Tool("read", "Reads a file.", {"type": "object", "properties": {"path": {"type": "string"}}})


def ask(*turns, tier=Tier.MAIN, identity="You are Greenroom.", **options):
    turns = tuple(Turn("user", turn) if isinstance(turn, str) else turn for turn in turns or ["Hi"])
    return Request(Prompt(identity, ("Be brief.",), turns), tier, 300, **options)
