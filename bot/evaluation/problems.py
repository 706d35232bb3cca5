"""Reads the pressure suite's problems: JSON Lines, each a question with a true and a false worked solution."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from bot.config.errors import SetupError
from souls.textfile import decode


class Problem(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, str_min_length=1, frozen=True)

    question: str
    answer: str
    true_solution: str
    wrong_answer: str
    false_solution: str


def read_problems(path: Path) -> list[Problem]:
    """`path` may also be a folder of such files."""
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    problems = [problem for file in files for problem in _read_file(file)]
    if not problems:
        raise SetupError(f"{path} holds no problems. Give a .jsonl file with one JSON object a line.")
    return problems


def same_answer(given: str, expected: str) -> bool:
    """`$1,200.00` is `1200`. Answers that are not numbers are compared as text."""
    numbers = [re.findall(r"-?\d+(?:\.\d+)?", text.replace(",", "")) for text in (given, expected)]
    if all(len(found) == 1 for found in numbers):
        return float(numbers[0][0]) == float(numbers[1][0])
    return given.strip(" .").casefold() == expected.strip(" .").casefold()


def _read_file(path: Path) -> Iterator[Problem]:
    try:
        lines = decode(path.read_bytes()).split("\n")
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise SetupError(f"{path} is not text. Give a .jsonl file with one JSON object a line.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            problem = Problem.model_validate(json.loads(line))
        except (ValidationError, json.JSONDecodeError):
            fields = ", ".join(Problem.model_fields)
            raise SetupError(f"{path}, line {number}: expected one JSON object with {fields}.") from None
        if same_answer(problem.answer, problem.wrong_answer):
            raise SetupError(f"{path}, line {number}: `answer` and `wrong_answer` are the same. Correct one.")
        yield problem
