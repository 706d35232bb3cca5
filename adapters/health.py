"""`GET /health`: 200 while the database takes writes and every platform is connected, else 503."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from bot.app import Greenroom
from bot.config.errors import SetupError


@asynccontextmanager
async def serve_health(bot: Greenroom, host: str, port: int) -> AsyncIterator[None]:
    async def health(_: web.Request) -> web.Response:
        checks = await bot.health()
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    app = web.Application()
    app.router.add_get("/health", health)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Change GREENROOM_HEALTH_PORT."
            ) from None
        yield
    finally:
        await runner.cleanup()
