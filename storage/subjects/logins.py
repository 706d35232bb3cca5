"""When we logged in to each platform. A crash loop remembers nothing else."""

from storage.sql import Subject


class Logins(Subject):
    async def since(self, platform: str, since: float) -> list[float]:
        await self._sql("DELETE FROM logins WHERE at < ?", since)
        return [at for (at,) in await self._sql("SELECT at FROM logins WHERE platform = ? ORDER BY at", platform)]

    async def add(self, platform: str, at: float) -> None:
        await self._sql("INSERT INTO logins (platform, at) VALUES (?, ?)", platform, at)
