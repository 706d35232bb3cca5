"""Every way a call can fail, as a `ModelError` that can be shown in chat.

The server's own wording is never passed on, since it can quote the prompt or the key.
"""

import re

import openai

from adapters.sdks.http import is_timeout, never_sent, retry_after
from adapters.sdks.text import TOO_LONG
from bot.ports.model import ModelError, ModelFault, Usage

SERVER = "the model's server"
_DECLINED = "The model declined to answer. Try putting it another way."
_SPENT = "The account at the model's server is out of credit or at its spending limit. The operator can raise it there."

# Each server has its own codes, or none, so the wording is all there is to go on.
_SAYS_TOO_LONG = re.compile(r"context.(?:length|size|window)|prompt is too long|too many tokens", re.I)
_SAYS_SPENT = re.compile(r"insufficient_quota|billing_hard_limit|insufficient (?:credit|balance)", re.I)
_SAYS_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|moderation", re.I)
_SAYS_LACKING = re.compile(
    r"not support|unsupported|only supported|no endpoints found|requires|unavailable"
    r"|not permitted|unrecognized|unknown (?:field|name|parameter)",
    re.I,
)
# A fault of one file, one schema or one moment is no reason to go without the feature for good.
_SAYS_ONLY_THIS = re.compile(r"invalid.schema|unsupported image|invalid.image|image.parse|temporar", re.I)
_FEATURES = {
    "limit": "max_completion_tokens|max_tokens",
    "counts": "stream_options",
    "schemas": "response_format|json_schema",
    "tools": r"\btool",
    "vision": "image|multimodal",
}
_LONGEST_READ = 2000


def rejected(error: openai.APIStatusError, model: str, setting: str) -> ModelError:
    """The server turned the request down before doing any work, so it cost nothing."""
    fault, message = _diagnose(error.status_code, _said(error), model, setting)
    return ModelError(fault, message, usage=Usage(model), retry_after=retry_after(error.response.headers))


def lacking(error: openai.APIStatusError) -> str:
    """The feature that the server says it does not have, if that is why it refused."""
    said = _said(error)
    if error.status_code not in (400, 404, 422, 500) or not _SAYS_LACKING.search(said) or _SAYS_ONLY_THIS.search(said):
        return ""
    return next((feature for feature, words in _FEATURES.items() if re.search(words, said, re.I)), "")


def in_stream(error: openai.APIError) -> ModelError:
    if _SAYS_TOO_LONG.search(_said(error)):
        return ModelError(ModelFault.TOO_LONG, TOO_LONG)
    if _SAYS_SPENT.search(_said(error)):
        return ModelError(ModelFault.SETUP, _SPENT)
    return ModelError(ModelFault.TRANSIENT, "The model failed in the middle of its answer.")


def of_connection(error: BaseException, model: str) -> ModelError:
    if fault := never_sent(error, SERVER, model):
        return fault
    return (
        ModelError(ModelFault.TRANSIENT, "The model took too long to answer.") if is_timeout(error) else broken_stream()
    )


def would_be_cut(usage: Usage, context: int) -> ModelError:
    hint = f"Its server gives it {context:,} tokens, which the operator can raise (on Ollama, OLLAMA_CONTEXT_LENGTH)."
    return ModelError(ModelFault.TOO_LONG, f"{TOO_LONG} {hint}", usage=usage)


def cannot_search(model: str) -> ModelError:
    return ModelError(ModelFault.SETUP, "Only Claude can search the web.", usage=Usage(model))


def refused(usage: Usage) -> ModelError:
    return ModelError(ModelFault.REFUSED, _DECLINED, usage=usage)


def cut_off(usage: Usage, written: str) -> ModelError:
    message = "The model's answer was cut off at its length limit."
    return ModelError(ModelFault.CUT_OFF, message, usage=usage, written=written)


def unusable(usage: Usage) -> ModelError:
    return ModelError(ModelFault.CUT_OFF, "The model's answer was empty or not in the form asked for.", usage=usage)


def broken_stream() -> ModelError:
    return ModelError(ModelFault.TRANSIENT, "The model's answer broke off before its end.")


def _said(error: openai.APIError) -> str:
    return str(error.body or error.message)[:_LONGEST_READ]


def _diagnose(status: int, said: str, model: str, setting: str) -> tuple[ModelFault, str]:
    if status == 402 or _SAYS_SPENT.search(said):  # a cap can come as a 429
        return ModelFault.SETUP, _SPENT
    if status == 429:
        return ModelFault.TRANSIENT, "The model's rate limit was reached."
    if status == 413 or _SAYS_TOO_LONG.search(said):
        return ModelFault.TOO_LONG, TOO_LONG
    if status in (408, 409) or status >= 500:
        return ModelFault.TRANSIENT, f"The model's server had an error (HTTP {status})."
    if _SAYS_FILTERED.search(said):
        return ModelFault.REFUSED, _DECLINED
    if status == 401:
        return ModelFault.SETUP, "The model's server did not accept the key. The operator should check OPENAI_API_KEY."
    if status == 403:
        return ModelFault.SETUP, f"The key may not use {model}. The operator should check OPENAI_API_KEY."
    if status in (404, 410):
        return ModelFault.SETUP, f"The server has no {model}. The operator should check {setting} and OPENAI_BASE_URL."
    if "image" in said.lower():
        return ModelFault.REFUSED, "The model could not read an image. Try a smaller PNG or JPEG file."
    return ModelFault.SETUP, f"The server rejected the request (HTTP {status}). The operator should check {setting}."
