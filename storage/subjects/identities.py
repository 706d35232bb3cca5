"""Each version of SOUL.md, stored once for all the sessions and panels that began under it."""

import hashlib

from storage.sql import Subject


class Identities(Subject):
    async def keep(self, text: str) -> str:
        digest = hashlib.sha256(text.encode()).hexdigest()[:32]
        await self._sql("INSERT INTO identities VALUES (?, ?) ON CONFLICT DO NOTHING", digest, text)
        return digest

    async def get(self, digest: str) -> str:
        return str((await self._sql("SELECT text FROM identities WHERE digest = ?", digest))[0][0])
