"""A team's repository for the bot to read, and a researcher that reads before it answers."""

import os
import subprocess

from tests.servers.claude import UseTools

ORDERS = "".join(f"orders_line_{number} = {number}\n" for number in range(1, 401))
WEB = "https://github.com/team/shop"


def git(folder, *arguments):
    author = ("-c", "user.name=Ana", "-c", "user.email=ana@example.com")
    alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", "-C", folder, *author, *arguments], check=True, capture_output=True, env=alone)
    return done.stdout.decode().strip()


def commit(folder, files, subject="Change things"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


def shop(parent, files=None):
    folder = parent / "shop"
    folder.mkdir()
    git(folder, "init", "-b", "main")
    git(folder, "remote", "add", "origin", f"{WEB}.git")
    commit(folder, files or {"api/orders.py": ORDERS, "README.md": "A shop.\n", ".gitignore": ".env\n"}, "Open shop")
    return folder


async def link(stage, source, **settings):
    await stage.start(repos=f"shop={source}", **settings)
    await stage.command("greenroom repo shop", who="Maya")


def reads(*tool_calls, then):
    """One round of tools, and then the answer, which may be a function of the call."""

    def answer(call):
        if call.tools and not call.results:
            return UseTools(*tool_calls)
        return then(call) if callable(then) else then

    return answer
