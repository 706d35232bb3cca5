"""A cluster of real processes: `greenroom run` and its workers, each with a log of its own."""

import asyncio
import signal
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.stage.process import GREENROOM, clean_environment, greenroom
from tests.stage.stage import Audience, until


@dataclass
class Member:
    process: asyncio.subprocess.Process
    log: Path

    def said(self, text):
        return self.log.read_text().count(text)

    async def says(self, text):
        """Only the test's timeout limits this: several processes starting on a busy machine take long."""
        while not self.said(text):
            assert self.process.returncode is None or self.said(text), self.log.read_text()
            await asyncio.sleep(0.1)

    async def end(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()


class Cluster(Audience):
    def __init__(self, driver_class, home, url):
        super().__init__(driver_class, home)
        self.url = url
        self.members = []
        self.settings |= {"GREENROOM_DATABASE_URL": url, "GREENROOM_LOG_LEVEL": "debug"}

    async def start(self, workers, **settings):
        """Returns the workers."""
        self.settings |= {f"GREENROOM_{name.upper()}": str(value) for name, value in settings.items()}
        _, *started = await asyncio.gather(self.add_run(), *(self.add_worker() for _ in range(workers)))
        return started

    async def add_run(self, **environment):
        member = await self._spawn("run", environment)
        await member.says("Connected to")
        return member

    async def add_worker(self):
        member = await self._spawn("worker", {})
        await member.says("Working for")
        return member

    async def stop(self):
        await asyncio.gather(*(member.end() for member in self.members))

    async def cli(self, *arguments, **environment):
        return await greenroom(*arguments, env=self.environment() | environment, cwd=self.home.parent)

    def sql(self, statement, *values):
        with psycopg.connect(self.url) as connection:
            return connection.execute(statement, values).fetchall()

    async def idle(self):
        busy = (
            "SELECT FROM procrastinate_jobs UNION ALL SELECT FROM outbox WHERE state IN ('new', 'sending')"
            " UNION ALL SELECT FROM conversations WHERE due_at <= extract(epoch FROM now())"
        )
        while self.sql(busy):
            await asyncio.sleep(0.1)

    async def shows(self, text, room=None):
        await until(lambda: any(text in post.text for post in self.posts(room)), f"a post with {text!r}")

    async def ask_panel(self, room=None):
        """Returns the panel's thread once there is one."""
        earlier = getattr(self.opening(room), "id", None)
        await self.driver.say(room or self.room, "Ana", "voices Should we split the API?", mention=True)
        await until(lambda: getattr(self.opening(room), "id", None) != earlier, "the opening message")
        return await until(lambda: self.driver.thread_on(self.opening(room)), "the panel's thread")

    def busy_worker(self, thread):
        ((job,),) = self.sql(
            "SELECT id FROM procrastinate_jobs WHERE status = 'doing' AND lock LIKE %s", f"%/{thread.thread}"
        )
        return next(member for member in self.members if member.said(f"Advancing for job {job}\n"))

    async def _spawn(self, command, environment):
        log = self.home.with_name(f"{command}-{len(list(self.home.parent.glob('*.log')))}.log")
        with log.open("wb") as file:
            process = await asyncio.create_subprocess_exec(
                *GREENROOM,
                command,
                env=clean_environment(**self.environment() | environment),
                cwd=self.home.parent,
                stdout=file,
                stderr=file,
            )
        self.members.append(member := Member(process, log))
        return member
