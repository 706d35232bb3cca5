"""The stage on PostgreSQL: a worker in the bot's own process, taking its jobs from Procrastinate."""

from adapters.cluster.worker import Worker
from tests.stage.stage import Stage


class WorkerAsScheduler(Worker):
    def __init__(self, services, engine):
        services.database.clock = services.clock
        super().__init__(services, services.database, engine)

    async def drain(self, seconds):
        """It has stopped by now, as `run` was cancelled."""


class ClusterStage(Stage):
    scheduler = WorkerAsScheduler

    def __init__(self, url, *arguments, **options):
        super().__init__(*arguments, **options)
        self.settings["GREENROOM_DATABASE_URL"] = url
