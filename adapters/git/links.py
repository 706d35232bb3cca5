"""Permanent links into GitHub and GitLab. They are built from a host and a path, so they carry no credential."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

_SCP_STYLE = re.compile(r"(?:[^/]*@)?([\w.-]+):(?!//)(.+)")
_SSH_ALIASES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


@dataclass(frozen=True)
class WebHost:
    project_url: str
    is_gitlab: bool

    def file_url(self, commit: str, path: bytes, first_line: int, last_line: int) -> str:
        url = f"{self._pages}/blob/{commit}/{quote(path)}"
        if first_line < 1:
            return url
        if os.fsdecode(path).lower().endswith((".md", ".markdown", ".rst", ".adoc")):
            url += "?plain=1"  # a rendered page has no line numbers
        if last_line <= first_line:
            return f"{url}#L{first_line}"
        return f"{url}#L{first_line}-{'' if self.is_gitlab else 'L'}{last_line}"

    def commit_url(self, sha: str) -> str:
        return f"{self._pages}/commit/{quote(sha, safe='')}"

    @property
    def _pages(self) -> str:
        return f"{self.project_url}/-" if self.is_gitlab else self.project_url


def web_host(origin: str) -> WebHost | None:
    """A company's own server is known by having `github` or `gitlab` as a part of its name."""
    if scp := _SCP_STYLE.fullmatch(origin):
        origin = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(origin)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    host = _SSH_ALIASES.get(host, re.sub(r"^(github\.com|gitlab\.com)-[\w-]+$", r"\1", host))  # as in an ssh config
    project = parts.path.strip("/").removesuffix(".git")
    kinds = {"github", "gitlab"} & set(host.split(".")[:-1])
    if not kinds or not re.fullmatch(r"[\w.~-]+(/[\w.~-]+)+", project):
        return None
    is_web = parts.scheme in ("http", "https")
    site = f"{parts.scheme if is_web else 'https'}://{host}{f':{port}' if is_web and port else ''}"
    return WebHost(f"{site}/{project}", "gitlab" in kinds)
