"""What the loopback Claude says in a benchmark: the tests' script, with answers as long as real ones."""

from itertools import cycle, islice

from tests.stage import script

END_OF_DRAFT = "Add an index on `user_id`."
END_OF_PAUSE = "Which of these have you already ruled out?"
END_OF_CLOSING = "A replica covers that."
SHORT_DRAFT = f'<voice kind="acknowledgment">I see.</voice> {END_OF_DRAFT}'

_PROSE = (
    "The reads outnumber the writes by a wide margin, and most of them hit the same few tables. "
    "Splitting the service would let each side scale alone, but every release would then need two deployments, "
    "and the team that carries the pager is small. Nobody has measured where the time goes under load."
)


def words(count):
    return " ".join(islice(cycle(_PROSE.split()), count)).rstrip(".,") + "."


def draft_with(spans):
    """It ends on a span, whose voicing therefore cannot overlap the draft."""
    asides = [
        f'<voice kind="aside">That is a queue at door {chr(97 + n)}.</voice> {words(20)}' for n in range(spans - 1)
    ]
    return "\n\n".join([*asides, END_OF_DRAFT, '<voice kind="closing">Tell me how it goes.</voice>'])


def answer(call, draft):
    match script.task_of(call):
        case "draft":
            return draft
        case "research":
            findings = [{"claim": words(20 + number), "sources": []} for number in range(4)]
            return {"findings": findings, "position": words(50), "concerns": words(40)}
        case "recommendation":
            return script.recommendation(
                grounds=words(45), counterargument=words(20), answer=f"{words(15)} {END_OF_CLOSING}"
            )
        case "memo":
            return script.memo(words(70))
        case "pause":
            return script.spoken(call, f"{words(50)} {END_OF_PAUSE}")
        case "cold open" | "interjection" | "facilitator-reacts":
            return script.spoken(call, words(40))
        case "turn":
            return script.spoken(call, words(65)) | {"stance": words(12), "stated": [1, 2]}
        case "final stance":
            return script.stance(words(14), would_change=words(9))
    return script.default_answer(call)
