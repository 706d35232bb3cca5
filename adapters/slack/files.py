"""Files, up and down."""

from yarl import URL

from adapters.common.downloads import read_within, require_size
from adapters.slack.api import Api
from adapters.slack.faults import missing_scope, refused
from bot.ports.chat import ChatError, ChatFault
from bot.ports.events import Attachment, Place
from bot.ports.posts import File

FILE_HOST = URL("https://files.slack.com")


async def upload(api: Api, place: Place, file: File, private_to: str) -> None:
    """Slack has no file that only one person in a channel sees, so a private one goes to their direct messages."""
    data = file.text.encode(errors="replace") or b"\n"  # Slack refuses an empty file
    slot = await api.call("files.getUploadURLExternal", filename=file.name, length=len(data))
    async with api.request("POST", slot["upload_url"], data=data) as response:
        if response.status != 200:
            raise refused(response.status)
    to = {"channels": private_to} if private_to else {"channel_id": place.channel, "thread_ts": place.thread or None}
    await api.call("files.completeUploadExternal", files=[{"id": slot["file_id"], "title": file.name}], **to)


def may_have_token(url: str, api_url: str) -> bool:
    """A file's URL can be anywhere: a linked Google document has one too."""
    try:
        return _origin(URL(url)) in (_origin(FILE_HOST), _origin(URL(api_url)))
    except ValueError:
        return False


async def download(api: Api, attachment: Attachment, max_bytes: int) -> bytes:
    if not may_have_token(attachment.handle, api.client.base_url):
        raise ChatError(ChatFault.REJECTED, "That file is not stored in Slack. Upload a copy, or paste its text.")
    require_size(attachment.size, max_bytes)
    not_let_in = ChatError(ChatFault.FORBIDDEN, f"Slack did not let me read that file. {missing_scope('files:read')}")
    async with api.request("GET", attachment.handle, headers={"Authorization": f"Bearer {api.client.token}"}) as found:
        if found.status in (404, 410):
            raise ChatError(ChatFault.GONE, "That file was deleted. Upload it again.")
        # Without the right to a file, Slack redirects to its login page, or serves that page as a success.
        web_page = found.content_type == "text/html"
        if found.status != 200 or (web_page and attachment.media_type != "text/html"):
            raise not_let_in
        try:
            data = await read_within(found, max_bytes)
        except ChatError as too_large:
            raise (not_let_in if web_page else too_large) from None
    if web_page and len(data) != attachment.size:
        raise not_let_in
    return data


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port
