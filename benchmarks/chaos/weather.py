"""What goes wrong on the platforms, a fault at a time."""

import asyncio
import random
from collections import Counter
from functools import partial

from tests.platforms.driver import Trouble
from tests.servers.slack.server import Fault

_POSTS_PER_FAULT = 8
_MOST_RECONNECTS = 40  # each is a login, and past 300 in a day the bot rightly slows down
_PASSING = (Trouble.RATE_LIMITED, Trouble.SERVER_ERROR, Trouble.STORED_THEN_ERROR, Trouble.STORED_THEN_DROPPED)


class Weather:
    """Faults come in step with the bot's writes, so that a slow machine meets no more of them than a fast one."""

    def __init__(self, seed, discord, slack):
        self.faults = Counter()
        self._chance = random.Random(f"{seed} weather")
        self._discord, self._slack = discord.server, slack.server
        self._discord.gateway.repeat_events = True
        self._menu = [
            (kind.name.lower().replace("_", " "), partial(driver.trouble, kind, wait=0.3))
            for driver in (discord, slack)
            for kind in _PASSING * 2
        ]
        self._menu += [
            ("history fails", partial(self._discord.fail, "GET", "/messages", status=503)),
            ("history fails", partial(self._slack.fail, "conversations.replies", Fault(503))),
            ("edit unanswered", partial(self._discord.fail, "PATCH", "{message_id}", stored=True)),
            ("edit unanswered", partial(self._slack.fail, "chat.update", Fault(500, stored=True))),
            ("new thread unanswered", partial(self._discord.fail, "POST", "/threads", stored=True)),
            ("webhooks deleted", self._delete_webhooks),
            ("threads archived", self._archive_threads),
            ("reconnect", self._drop_discord),
            ("reconnect", self._slack.sockets.drop),
        ]

    def on_write(self):
        if self._chance.randrange(_POSTS_PER_FAULT) == 0:
            name, befall = self._chance.choice(self._menu)
            self.faults[name] += 1
            asyncio.get_running_loop().call_soon(befall)

    def _delete_webhooks(self):
        for webhook in self._discord.webhooks.values():
            webhook.deleted = True

    def _archive_threads(self):
        for channel in self._discord.channels.values():
            if channel.parent and not channel.archived:
                self._discord.change(channel, archived=True)

    def _drop_discord(self):
        self._discord.gateway.drop(resumable=self.faults["reconnect"] > _MOST_RECONNECTS or self._chance.random() < 0.5)
