"""The child process that holds the model. It is run as a script, and imports nothing of ours.

    worker.py quantise FOLDER TARGET    writes quantised weights
    worker.py serve FOLDER [TARGET]     answers one JSON line after another, until its input closes
    worker.py serve-whole FOLDER        the same, on 16-bit weights

A job is `{"id", "request"}`. Any later line, even one with no request, cancels the job before it.
"""

import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

QUANTISATION = "Q8_0"  # at four bits the 1.7B loops
CACHED_PREFIXES = 4  # each can take hundreds of megabytes


def load(folder: Path, *, whole: bool = False, **weights: Any) -> Any:
    import mistralrs

    engine: Any = mistralrs  # its type stubs do not describe how it is called
    if whole:
        weights["dtype"] = engine.ModelDType.F16
    return engine.Runner(
        which=engine.Which.Plain(model_id=str(folder), **weights),
        in_situ_quant=None if whole or "from_uqff" in weights else QUANTISATION,
        max_seqs=1,
        prefix_cache_n=CACHED_PREFIXES,
        token_source="none",
    )


def control_tokens(folder: Path) -> list[str]:
    added = json.loads((folder / "tokenizer.json").read_bytes()).get("added_tokens", ())
    return [token["content"] for token in added if token["special"]]


def generate(runner: Any, request: dict[str, Any], controls: list[str]) -> Iterator[dict[str, Any]]:
    import mistralrs

    for message in request["messages"]:
        for token in controls:  # the tokenizer would obey one that someone typed
            message["content"] = message["content"].replace(token, f"{token[0]} {token[1:]}")
    # A finished grammar allows any end token, while the engine by itself stops at only one of them.
    for chunk in runner.send_chat_completion_request(
        mistralrs.ChatCompletionRequest(model="default", stream=True, stop_seqs=controls, **request)
    ):
        (choice,) = chunk.choices
        yield {"text": choice.delta.content or ""}
        if choice.finish_reason:
            yield {"finish": choice.finish_reason, "tokens": [chunk.usage.prompt_tokens, chunk.usage.completion_tokens]}
            return
    yield {"error": "the answer broke off"}


def serve(folder: Path, quantised: Path | None, whole: bool) -> None:
    # The engine prints as it pleases, so our lines get a descriptor of their own.
    output = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    jobs: queue.Queue[dict[str, Any]] = queue.Queue()

    def listen() -> None:
        try:
            for line in sys.stdin.buffer:
                jobs.put(json.loads(line))
        finally:
            os._exit(0)  # the parent has gone, however it went

    def send(**event: Any) -> None:
        output.write(json.dumps(event) + "\n")
        output.flush()

    threading.Thread(target=listen, daemon=True).start()
    try:
        controls = control_tokens(folder)
        weights = {"from_uqff": sorted(map(str, quantised.glob("*.uqff")))} if quantised else {}
        runner = load(folder, whole=whole, **weights)
    except Exception as error:
        send(error=str(error)[:300])
        os._exit(1)
    send(ready=True)

    while True:
        job = jobs.get()
        if "request" not in job or not jobs.empty():
            continue
        try:
            for event in generate(runner, job["request"], controls):
                send(id=job["id"], **event)
                if not jobs.empty():
                    break  # dropping the stream stops the engine
        except Exception as error:
            send(id=job["id"], error=str(error)[:300])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    verb, source, *target = sys.argv[1:]
    if verb == "quantise":
        load(Path(source), write_uqff=str(Path(target[0], "model.uqff")))
        os._exit(0)
    serve(Path(source), Path(target[0]) if target else None, whole=verb == "serve-whole")
