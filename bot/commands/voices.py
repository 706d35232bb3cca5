"""`/voices`."""

from bot.chat.queue import FindQuestion, queue
from bot.desk import Desk
from bot.events import Command
from bot.panel.request import read_request
from bot.panel.starting import check_allowed, request_panel


async def run(desk: Desk, command: Command) -> None:
    request = read_request(command, desk.services.cast.members())
    if request.question:
        await request_panel(desk, command, request)
    else:
        await check_allowed(desk, command)
        await queue(desk, FindQuestion(command, request))
