import json
import re
from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from adapters.embedded import prose, structured


class Angle(BaseModel):
    persona: Literal["kai", "mara"]
    view: str = Field(description="What they think.", max_length=40)
    question: str = Field(pattern=r"^[^?]{5,200}\?$")


class Map(BaseModel):
    angles: list[Angle] = Field(min_length=2, max_length=5)
    note: str | None = None


def allows(shape, text):
    """The engine writes a code point as \\x{85}, and Python as \\u0085."""
    return bool(re.fullmatch(re.sub(r"\\x\{(\w+)\}", lambda point: rf"\u{point[1]:0>4}", shape.grammar), text))


def longest(schema):
    if "enum" in schema:
        return max(schema["enum"], key=len)
    if "anyOf" in schema:
        return longest(schema["anyOf"][0])
    if schema["type"] == "object":
        return {name: longest(field) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        return [longest(schema["items"])] * schema["maxItems"]
    return "x" * (schema["maxLength"] - 1) + "?"


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("Look at db.py:12 first. It takes 3.5 seconds.", True),
        ("No. Émile is right! Why wait?", True),
        ("Only one.", False),
        ("One. Two. Three. Four more.", False),
        ("Dmitri: Split it. Do it now.", False),
        ("Split it.\n\nDo it now.", False),
        ("Do this. 1. Split it.", False),
        ("**Split** it. Do it now.", False),
        ("Split it. And then", False),
    ],
)
def test_the_grammar_allows_one_paragraph_of_whole_sentences(text, allowed):
    assert allows(prose.shapes((2, 3), False, 900)[0], text) is allowed


@pytest.mark.parametrize(
    ("sentences", "ends_on_question", "text", "allowed"),
    [
        ((2, 3), False, "C++, because it is fast. It is old.", True),
        ((2, 3), False, "Rust, because it is fast. It is new.", False),
        ((2, 3), False, "C++, because it is fast.", False),
        ((2, 3), False, "C++, because it is fast. Two. Three. Four.", False),
        ((1, 2), False, "C++, because it is fast.", True),
        ((2, 2), True, "C++, because it is fast. What do you need?", True),
        ((2, 2), True, "C++, because it is fast. It is old.", False),
    ],
)
def test_an_opening_is_literal_and_counts_towards_the_sentences(sentences, ends_on_question, text, allowed):
    assert allows(prose.shapes(sentences, ends_on_question, 900, "C++, because")[0], text) is allowed


def test_a_question_comes_freely_or_is_begun_for_the_model():
    shape = prose.shapes((2, 3), True, 900)[0]
    assert allows(shape, "They differ. Mara, is it so?")
    assert not allows(shape, "They differ. That is all.")
    assert shape.finish("They differ. A lot. Which matters more.", True) == "They differ. A lot. Which matters more?"


@pytest.mark.parametrize(
    ("text", "is_whole", "finished"),
    [
        ("Use db.py now. It takes 3.5 s. However", True, "Use db.py now. It takes 3.5 s."),
        ("One here. Two here. Then open db.", False, "One here. Two here."),
        ("One here. Two he", False, None),
        ("Same again. Other. Same again.", True, "Same again. Other."),
        ("One here. This goes on and on and never sto. Two here.", True, "One here. Two here."),
        ("One here. This goes on and on and never sto.", True, "One here. This goes on and on and never."),
    ],
)
def test_only_whole_sentences_are_handed_over(text, is_whole, finished):
    assert prose.Prose(2, 3, False, longest=31).finish(text, is_whole) == finished


@pytest.mark.parametrize("ends_on_question", [False, True])
def test_the_last_prose_shape_cannot_run_out_of_tokens(ends_on_question):
    shape = prose.shapes((4, 7), ends_on_question, 120)[-1]
    filler = "a" * shape.longest
    text = f"A{filler}. " * 3 + (f"What should {filler}?" if ends_on_question else f"A{filler}.")
    assert allows(shape, text)
    assert not allows(shape, "A" + text)
    assert len(text) < 120


@pytest.mark.parametrize("max_tokens", [300, 600, 2000])
def test_the_last_json_shape_cannot_run_out_of_tokens_and_all_keep_to_the_schema(max_tokens):
    answers = [longest(shape.schema) for shape in structured.shapes(Map.model_json_schema(), max_tokens)]
    for answer in answers:
        jsonschema.validate(answer, Map.model_json_schema())
    assert len(json.dumps(answers[-1])) < max_tokens


@pytest.mark.parametrize(
    ("written", "finished"),
    [
        ("It ended by itself", "It ended by itself"),
        ("The index is missing. We should also thi", "The index is missing."),
        ("The index in db.py is missing and theref", "The index in db.py is missing and…"),
    ],
)
def test_a_string_that_met_its_limit_ends_naturally(written, finished):
    shape = structured.shapes(Angle.model_json_schema(), 900)[0]
    question = ("Why " * 40)[:149] + "?"
    angle = Angle.model_validate_json(
        shape.finish(json.dumps({"persona": "kai", "view": written, "question": question}), True)
    )
    assert angle.view == finished
    assert angle.question.endswith(" Why?")


def test_unclosed_json_is_not_an_answer():
    assert structured.shapes(Map.model_json_schema(), 900)[0].finish('{"angles": [', False) is None


def test_the_hint_explains_nested_fields():
    assert "- angles\n  - persona: one of kai, mara\n  - view: What they think." in structured.hint(
        Map.model_json_schema()
    )
