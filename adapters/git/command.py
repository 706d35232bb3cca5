"""Runs git with no shell, no prompt and no way to outlast or outgrow its limits.

What git says on failure can name a folder or a credential, so it is read by code and never shown.
"""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adapters.common.network import proxy_for
from bot.ports.evidence import EvidenceError

_SECONDS = 20
_COMPLAINT_BYTES = 4096

# A hook that starts us sets these, and they would point git at another repository or change what a path means.
_NOT_INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "NAMESPACE", "PREFIX", "DIFF_OPTS"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
        "ATTR_SOURCE",
    )
)
_ENVIRONMENT = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C.UTF-8",  # English complaints, and case folding beyond ASCII
    "LANGUAGE": "en",
}
_DOWNLOADS = ("fetch", "ls-remote")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
# As OpenSSL, GnuTLS and Windows word it.
_UNTRUSTED = re.compile(
    r"SSL certificate|certificate verif|certificate subject name|SEC_E_UNTRUSTED_ROOT|CERT_TRUST_", re.IGNORECASE
)
_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "protocol.ext.allow=never", "gc.autoDetach=false")
# Attributes come from the working tree or the index. Git's own folder is a tree that has none.
_NO_WORKING_TREE = {"GIT_DIR": ".", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": "no-such-index"}


@dataclass(frozen=True)
class Output:
    data: bytes
    status: int  # 0 if we stopped it for saying too much
    is_cut: bool
    complaint: str

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def is_untrusted(self) -> bool:
        """Whether git refused a server's certificate."""
        return bool(self.status and _UNTRUSTED.search(self.complaint))


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | _ENVIRONMENT


async def git(
    folder: Path,
    *arguments: str | bytes,
    max_bytes: int = 65_536,
    max_lines: int = sys.maxsize,
    seconds: float = _SECONDS,
    overrides: Mapping[str, str] | None = None,
) -> Output:
    variables = _with_proxy(environment() | dict(overrides or {}), arguments)
    output = await _run(folder, arguments, variables, max_bytes, max_lines, seconds)
    # Many builds of git ignore SSL_CERT_FILE. It comes second, so that git's own trust settings keep working.
    if output.is_untrusted and (trusted := variables.get("SSL_CERT_FILE")):
        return await _run(folder, arguments, variables | {"GIT_SSL_CAINFO": trusted}, max_bytes, max_lines, seconds)
    return output


async def git_by_content(
    folder: Path, *arguments: str | bytes, max_bytes: int, max_lines: int = sys.maxsize, as_bytes: bool = False
) -> Output:
    """For grep and diff, which would take any text for binary if `.gitattributes` marked it `-diff` or `binary`."""
    found = await git(folder, "rev-parse", "--absolute-git-dir")
    if found.status:
        return found
    return await git(
        Path(os.fsdecode(found.data.removesuffix(b"\n"))),
        *("-c", f"core.attributesFile={os.devnull}", *arguments),
        max_bytes=max_bytes,
        max_lines=max_lines,
        overrides=_NO_WORKING_TREE | ({"LC_ALL": "C"} if as_bytes else {}),
    )


def _with_proxy(variables: dict[str, str], arguments: Sequence[str | bytes]) -> dict[str, str]:
    """Git ignores HTTP_PROXY in capitals and a port in NO_PROXY, so it is told what the other clients would do."""
    urls = [each for each in arguments if isinstance(each, str) and each.startswith(("http://", "https://"))]
    if not urls or arguments[0] not in _DOWNLOADS:
        return variables
    kept = {name: value for name, value in variables.items() if name.lower() not in _PROXY_VARIABLES}
    return kept | ({"all_proxy": proxy} if (proxy := proxy_for(urls[0])) else {})


async def _run(
    folder: Path,
    arguments: Sequence[str | bytes],
    variables: dict[str, str],
    max_bytes: int,
    max_lines: int,
    seconds: float,
) -> Output:
    try:
        process = await asyncio.create_subprocess_exec(
            "git",
            "-C",
            folder,
            *(part for setting in _SETTINGS for part in ("-c", setting)),
            *arguments,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=variables,
            start_new_session=True,  # no terminal for ssh to prompt on, and one group to kill
        )
    except FileNotFoundError:
        raise EvidenceError("git is not installed where the bot runs. The operator should install it.") from None
    except OSError:
        raise EvidenceError("git could not be started.") from None
    assert process.stdout
    assert process.stderr
    complaint = asyncio.create_task(_tail(process.stderr))
    try:
        async with asyncio.timeout(seconds):
            data, lines = bytearray(), 0
            while chunk := await process.stdout.read(65_536):
                data += chunk
                lines += chunk.count(b"\n")
                if len(data) > max_bytes or lines > max_lines:
                    return Output(bytes(data[:max_bytes]), 0, True, "")
            return Output(bytes(data), await process.wait(), False, await complaint)
    except TimeoutError:
        raise EvidenceError(f"git did not finish within {seconds:g} seconds.") from None
    finally:
        complaint.cancel()
        if process.returncode is None or not process.stdout.at_eof():
            kill_group(process)
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS):
                    await process.stdout.read()  # a pipe closes only once it has been read to its end
                    await process.wait()


async def _tail(stream: asyncio.StreamReader) -> str:
    tail = b""
    while chunk := await stream.read(_COMPLAINT_BYTES):
        tail = (tail + chunk)[-_COMPLAINT_BYTES:]
    return tail.decode(errors="replace")


def kill_group(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
