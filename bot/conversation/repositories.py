"""Which of the operator's repositories a channel may read."""

from bot.ports.evidence import Evidence
from storage.subjects.channels import Channel


class Repositories:
    def __init__(self, evidence: Evidence, default: str) -> None:
        """`default` serves a channel until someone links or unlinks one."""
        self.evidence = evidence
        self._default = default

    def linked_to(self, channel: Channel) -> str:
        name = self._default if channel.repository is None else channel.repository
        return name if name in self.evidence.names else ""
