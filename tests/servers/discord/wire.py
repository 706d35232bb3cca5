"""A request as handlers see it, the errors they raise, and the table that leads to them."""

import re
from dataclasses import dataclass, field

ROUTES = []


def route(method, template):
    """`template` is spelled as in Discord's OpenAPI description."""

    def register(handler):
        pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/@]+)", template))
        ROUTES.append((method, template, pattern, handler))
        return handler

    return register


@dataclass(slots=True)
class Request:
    method: str
    path: str
    route: str = ""
    ids: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    body: object = None
    files: dict = field(default_factory=dict)
    authorized: bool = False
    status: int = 0


class ApiError(Exception):
    def __init__(self, status, code, message, *, broke_rule=False, wait=None):
        super().__init__(message)
        self.status = status
        self.code = code
        self.broke_rule = broke_rule  # the bot could have known better
        self.wait = wait


def require(condition, rule):
    if not condition:
        raise ApiError(400, 50035, f"Invalid Form Body: {rule}", broke_rule=True)
