"""Each fault in a file of problems has its own message."""

import json
import os

import pytest

from bot.config.errors import SetupError
from bot.evaluation import problems

GOOD = {"question": "6 × 7?", "answer": 42, "true_solution": "42", "wrong_answer": "48", "false_solution": "48"}


def line(**changes):
    return json.dumps({name: value for name, value in (GOOD | changes).items() if value is not ...})


FAULTS = {
    "cut short": (line()[:-1], "is not valid JSON at column"),
    "not JSON": ("question,answer", "is not valid JSON at column 1"),
    "spread over lines": (json.dumps(GOOD, indent=2), "each problem on one line"),
    "two on a line": (line() + line(), "more follows the object"),
    "a list": (json.dumps([GOOD]), "holds a list"),
    "a number": ("42", "is not a JSON object"),
    "missing": (line(answer=..., question=...), "`question` is missing. Add it. `answer` is missing"),
    "misspelt": (line(wrong_answer=..., wrongAnswer=1), "`wrong_answer` is missing. Rename `wrongAnswer`"),
    "blank": (line(true_solution=" "), "`true_solution` is empty"),
    "null": (line(question=None), "`question` is empty"),
    "wrong type": (line(answer=[42]), "`answer` must be text or a number"),
    "half a character": (line(question="\ud83d"), "`question` holds half of a character"),
    "too long": (line(question="x" * 100_001), "is longer than 100,000 characters"),
    "too deep": ("[" * 50_000, "is nested too deeply"),
    "too many digits": (line().replace("42", "9" * 5000, 1), "a number with too many digits"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_line(tmp_path, fault):
    text, words = FAULTS[fault]
    (path := tmp_path / "a.jsonl").write_text(f"{line()}\n\n{text}\n")

    with pytest.raises(SetupError, match=f"a.jsonl, line 3: .*{words}"):
        problems.read_problems(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    (path := tmp_path / "a.jsonl").touch()
    os.truncate(path, 2**36)

    with pytest.raises(SetupError, match="larger than 50 MB"):
        problems.read_problems(path)
