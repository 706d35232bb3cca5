"""What a panel can do next. Equal steps are the same piece of work, however often they are planned."""

from dataclasses import dataclass

from panel_agents.log import Part


@dataclass(frozen=True)
class Frame:
    """Sharpen the question and seat the panel."""


@dataclass(frozen=True)
class Translate:
    """Put the bot's own lines into the panel's language."""


@dataclass(frozen=True)
class AskMode:
    pass


@dataclass(frozen=True)
class Announce:
    pass


@dataclass(frozen=True)
class OpenBallot:
    pass


@dataclass(frozen=True)
class CloseBallot:
    pass


@dataclass(frozen=True)
class Research:
    persona: str


@dataclass(frozen=True)
class GiveUp:
    """Too few researchers are left for a discussion."""


@dataclass(frozen=True)
class DraftOpening:
    researchers: tuple[str, ...]
    early: bool  # research is still running, so a failure costs nothing yet


@dataclass(frozen=True)
class Open:
    """Say the drafted cold open."""


@dataclass(frozen=True)
class Speak:
    part: Part
    persona: str
    round: int = 0
    number: int = 0  # tells one interjection from the next


@dataclass(frozen=True)
class ShareFindings:
    """Post the findings that no turn stated."""


@dataclass(frozen=True)
class ReadFiles:
    reply: int


@dataclass(frozen=True)
class Understand:
    replies: tuple[int, ...]  # all by one person


@dataclass(frozen=True)
class Hold:
    reply: int


@dataclass(frozen=True)
class Remind:
    pass


@dataclass(frozen=True)
class Route:
    replies: tuple[int, ...]


@dataclass(frozen=True)
class Reopen:
    """Put the closing off, to hear those who wrote during the answers."""

    round: int


@dataclass(frozen=True)
class Weigh:
    round: int
    persona: str


@dataclass(frozen=True)
class TakeStance:
    round: int
    persona: str


@dataclass(frozen=True)
class ShareStances:
    round: int


@dataclass(frozen=True)
class Close:
    round: int


@dataclass(frozen=True)
class Audit:
    round: int
    persona: str


@dataclass(frozen=True)
class Remember:
    round: int
    persona: str


Step = (
    Frame
    | Translate
    | AskMode
    | Announce
    | OpenBallot
    | CloseBallot
    | Research
    | GiveUp
    | DraftOpening
    | Open
    | Speak
    | ShareFindings
    | ReadFiles
    | Understand
    | Hold
    | Remind
    | Route
    | Reopen
    | Weigh
    | TakeStance
    | ShareStances
    | Close
    | Audit
    | Remember
)


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...] = ()  # independent of one another
    due: float | None = None  # when to plan again, if nothing else happens first
    gathering: bool = False  # `due` ends a quiet window
