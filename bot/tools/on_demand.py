"""Sources of evidence that are imported only once there is something for them to do."""

from bot.conversation.jobs import Job
from bot.ports.tools import Offer, Reader


async def pasted(job: Job, reader: Reader) -> Offer:
    if not (job.repositories.evidence.names or reader.asked_before or any("://" in text for text in reader.asked)):
        return Offer()
    from bot.tools.pasted import offer

    return await offer(job, reader)


async def servers(job: Job, reader: Reader) -> Offer:
    if not job.repositories.servers:
        return Offer()
    from bot.tools.servers import offer

    return await offer(job, reader)
