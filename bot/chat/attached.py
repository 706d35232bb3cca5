"""Which files a message is about. People often share one first and ask afterwards, or ask about someone else's."""

from dataclasses import dataclass

from bot.conversation.history import Said
from bot.conversation.jobs import Job
from bot.files.attachments import Material, read_attachments
from bot.ports.events import Attachment, Message

IN_VIEW = 6  # messages; a file further up is no longer what "this" means


@dataclass(frozen=True)
class Files:
    material: Material
    were_asked_about: bool  # as opposed to lying nearby, so that a problem with one is worth telling


async def files_meant(
    job: Job, message: Message, replied_to: Said | None, talk: list[Said], overheard: list[Said]
) -> Files:
    """`overheard` is the part of `talk` that the session has yet to take in."""

    async def read(attachments: tuple[Attachment, ...]) -> Material:
        chat = await job.platforms.chat(message.place)
        return await read_attachments(chat, attachments, sees_images=job.profile.vision)

    if attachments := message.attachments or (replied_to.attachments if replied_to else ()):
        return Files(await read(attachments), were_asked_about=True)
    in_view = [*(said for said in overheard if said.id == message.place.thread), *talk[-IN_VIEW:]]
    shared = next((said for said in reversed(in_view) if said.attachments), None)
    if shared and shared in overheard:
        is_own = shared is talk[-1] and shared.person == message.author.id
        return Files(await read(shared.attachments), were_asked_about=is_own)
    # A session keeps a file's text, but no pictures.
    pictures = tuple(file for file in shared.attachments if file.media_type.startswith("image/")) if shared else ()
    images = (await read(pictures)).images if pictures and job.profile.vision else ()
    return Files(Material(images=images), were_asked_about=False)
