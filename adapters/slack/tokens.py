"""What each of the two tokens must look like, and what it buys."""

import re
from dataclasses import dataclass

from adapters.slack.api import Api
from adapters.slack.faults import SlackError
from bot.config.errors import SetupError

_BOT_FIX = "Copy the Bot User OAuth Token (xoxb-...) from the app's OAuth & Permissions page."
_APP_FIX = "Under Basic Information > App-Level Tokens, make a token (xapp-...) with the scope connections:write."


@dataclass(frozen=True)
class Identity:
    user_id: str
    bot_id: str
    bot_name: str
    workspace_id: str
    workspace: str
    url: str


def require_shapes(bot_token: str, app_token: str) -> None:
    if bot_token.startswith("xapp-") and app_token.startswith("xoxb-"):
        raise SetupError("SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped. The bot token is the one starting xoxb-.")
    require_bot_shape(bot_token)
    require_app_shape(app_token)


def require_bot_shape(token: str) -> None:
    if not re.fullmatch(r"xoxb-[!-~]+", token):
        raise SetupError(f"SLACK_BOT_TOKEN is {_kind(token, 'a bot token')}. {_BOT_FIX}")


def require_app_shape(token: str) -> None:
    if not re.fullmatch(r"xapp-[!-~]+", token):
        raise SetupError(f"SLACK_APP_TOKEN is {_kind(token, 'an app-level token')}. {_APP_FIX}")


def _kind(token: str, wanted: str) -> str:
    found = {"xoxb-": "a bot token", "xapp-": "an app-level token", "xoxp-": "a user token"}.get(token[:5], wanted)
    return f"not {wanted}" if found == wanted else f"{found}, not {wanted}"


async def identify(api: Api) -> Identity:
    try:
        found = await api.call("auth.test")
    except SlackError as error:
        if error.may_pass:
            raise
        raise SetupError(f"Slack refused SLACK_BOT_TOKEN ({error.code}). {_BOT_FIX}") from None
    return Identity(
        found["user_id"], found.get("bot_id", ""), found["user"], found["team_id"], found["team"], found["url"]
    )


async def socket_url(api: Api, app_token: str) -> str:
    """Good for one connection."""
    try:
        return str((await api.call("apps.connections.open", token=app_token))["url"])
    except SlackError as error:
        if error.may_pass:
            raise
        raise SetupError(f"Slack refused SLACK_APP_TOKEN ({error.code}). {_APP_FIX}") from None
