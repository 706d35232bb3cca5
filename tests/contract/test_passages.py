"""A small model drives no tools, so code looks up passages for it."""

import json
import re

import pytest

from adapters.cli import wiring
from bot.ports.model import ModelError, ModelFault, Reply, Usage
from souls.profile import local_profile
from tests.stage.repository import link, shop
from tests.stage.script import research

pytestmark = pytest.mark.on("terminal")


class SmallModel:
    """Cites the first source that its schema allows, as constrained decoding would."""

    profile = local_profile("tiny", 6000)

    def __init__(self):
        self.requests, self.research = [], []

    def name(self, tier):
        return "tiny"

    def worst_case(self, request):
        return Usage("tiny")

    async def complete(self, request, on_text=None):
        self.requests.append(request)
        fields, answer = (request.schema or {}).get("properties", {}), "I have looked. What do you say?"
        if "facilitator" in fields:
            answer = json.dumps({"question": "", "researchers": ["dmitri", "mara"], "facilitator": "marcus"})
        elif "findings" in fields:
            self.research.append("\n".join(turn.text for turn in request.prompt.turns))
            allowed = request.schema["$defs"]["KeyFinding"]["properties"]["sources"]["items"].get("enum", [])
            answer = json.dumps(research("Found.", *allowed[:1]))
        return Reply(answer, Usage("tiny"))

    async def close(self): ...


@pytest.fixture
def model(stage, monkeypatch):
    model = SmallModel()

    async def open_model(*_, **__):
        return model

    monkeypatch.setattr(wiring, "open_model", open_model)
    return model


def files_in(text):
    return set(re.findall(r"^(\S+):\d+-\d+ \(of", text, re.M))


async def test_each_researcher_is_handed_other_passages_and_cites_them(stage, model, tmp_path):
    files = {f"billing/{name}.py": "pass\n" * 30 + "retry_invoices()\n" + "pass\n" * 30 for name in "abcd"}
    await link(stage, shop(tmp_path, files | {"logo.txt": "Unrelated.\n"}), web_search=True)

    thread = await stage.panel("Should we retry invoices?", mode="decide")

    first, second = map(files_in, model.research)
    assert (len(first), first | second) == (2, set(files))
    assert all("31: retry_invoices()" in prompt for prompt in model.research)
    assert re.search(r"Sources: .*billing/\w.py:29-36", stage.turns(thread)[1].footer)
    assert not [request for request in model.requests if request.tools or request.web_searches]


async def test_the_brief_fills_in_and_an_unreadable_file_costs_only_itself(stage, model, tmp_path):
    files = {"dump.sql": "invoices\n" * 300_000, "notes.md": "Our failure modes.\n"}
    await link(stage, shop(tmp_path, files))

    await stage.panel("Should we retry invoices?", mode="decide")

    assert set().union(*map(files_in, model.research)) == {"notes.md"}


async def test_a_chat_reply_says_that_it_has_not_read_the_linked_repository(stage, model, tmp_path):
    await link(stage, shop(tmp_path))
    await stage.mention("repo structure")
    assert stage.last().footer == "tiny, a small local model; it has not read shop"

    await stage.command("greenroom repo off")
    await stage.mention("What is a mutex?")
    assert stage.last().footer == "tiny, a small local model"


async def test_an_answer_that_goes_in_circles_is_asked_for_again_in_a_few_sentences(stage, model):
    async def rambles_unless_bounded(request, on_text=None):
        if not request.sentences:
            raise ModelError(ModelFault.CUT_OFF, "It could not finish.")
        return Reply("A lock.", Usage("tiny"))

    model.complete = rambles_unless_bounded
    await stage.start()
    await stage.mention("What is a mutex?")

    assert stage.last().text == "A lock."
