"""Log lines that name their conversation, and hold neither a secret nor anyone's words."""

import json
import logging
import traceback
from collections.abc import Sequence
from contextvars import ContextVar

conversation: ContextVar[str] = ContextVar("conversation", default="-")

_OURS = ("adapters", "bot", "storage")


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: Sequence[str]) -> None:
        super().__init__()
        self._as_json = as_json
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        # A library's arguments are often whole payloads, so only its template is kept.
        is_ours = record.name.startswith(_OURS)
        message = record.getMessage() if is_ours else str(record.msg).partition("{")[0][:200]
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote what it was handling.
            message += f" [{type(error).__name__}]\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip()
        for secret in self._secrets:
            message = message.replace(secret, "[secret]")
        line = {
            "time": self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z"),
            "level": record.levelname.lower(),
            "conversation": conversation.get(),
            "message": message if is_ours else f"{record.name}: {message}",
        }
        return json.dumps(line) if self._as_json else " ".join(line.values())


def configure(handler: logging.Handler, level: str, as_json: bool, secrets: Sequence[str]) -> None:
    handler.setFormatter(Formatter(as_json, secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())
