CHANNEL = "discord/1/10"
THREAD = "discord/1/10/100"
ELSEWHERE = "discord/1/20"


async def wake(tx, key, at=1.0):
    await tx.conversations.wake(key, "/".join(key.split("/")[:3]), key.partition("/")[0], "{}", at)


async def query(database, statement, *values):
    async with database.connection(None) as sql:
        return await sql(statement, *values)
