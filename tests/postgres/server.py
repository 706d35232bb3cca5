"""A PostgreSQL of the tests' own, from the installed binaries. It listens only on a socket in its own folder."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

_TEMPLATE = "migrated"
_OPTIONS = ("listen_addresses=", "fsync=off", "shared_buffers=32MB", "max_connections=150")


def find_binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found and os.name == "posix" else None


class PostgresServer:
    def __init__(self, binaries):
        self._binaries = binaries
        self.folder = Path(tempfile.mkdtemp(prefix="greenroom-pg-"))  # short, as a socket's path must be
        self._numbers = itertools.count(1)
        self._process = None
        self._as_user = {}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        try:
            options = ("--username=greenroom", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
            assert self._spawn("initdb", *options).wait() == 0, self._log()
            self.start()
            self.execute(f"CREATE DATABASE {_TEMPLATE}")
            with ThreadPoolExecutor() as thread:  # the caller's own loop may be running
                thread.submit(asyncio.run, self._migrate_template()).result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        import psycopg

        self._process = self._spawn("postgres", "-k", self.folder, "-p", "5432", *(f"--{o}" for o in _OPTIONS))
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                assert self._process.poll() is None, self._log()
                time.sleep(0.02)

    def stop(self):
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()

    def url(self, database):
        return f"postgresql://greenroom@{quote(str(self.folder), safe='')}:5432/{database}"

    def execute(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def create(self, *, migrated=True):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {_TEMPLATE if migrated else 'template0'}")
        return name

    def drop(self, name):
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def cut_connections(self, name):
        self.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")

    async def _migrate_template(self):
        from storage.postgres.database import Postgres

        await (await Postgres.open(self.url(_TEMPLATE))).close()

    def _spawn(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            command = [self._binaries / program, "-D", self.folder / "data", *arguments]
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self._as_user)

    def _log(self):
        return (self.folder / "log").read_text()
