"""Writes down what Greenroom does for one command, in the form that `bare_replay` plays."""

import time

_OF_A_CONVERSATION = ("/channels", "/webhooks", "/interactions")  # not those made once, such as uploading avatars


async def record(rig, room, name, text, until):
    """Calls that were in flight together form a wave. Each request to Discord follows the last wave before it."""
    began, since = time.monotonic(), len(rig.exchanges)
    interaction = await rig.driver.command(room, "Ana", name, text)
    await rig.seen(until, since)
    await rig.quiet()

    waves = {}  # by when each ended
    for call, at in rig.call_times.items():
        if at >= began:
            ended = next((ended for ended in waves if at < ended), at + rig.latency)
            waves.setdefault(ended, {"calls": [], "then": []})["calls"].append(call.body)
    first = []
    for exchange in rig.exchanges[since:]:
        if exchange.request.route.startswith(_OF_A_CONVERSATION):
            earlier = [wave["then"] for ended, wave in waves.items() if ended <= exchange.at]
            [first, *earlier][-1].append(_request(exchange))
    names = {"id": interaction.id, "token": interaction.token, "channel_id": room.channel}
    return {"interaction": names, "first": first, "waves": list(waves.values())}


def _request(exchange):
    answer = exchange.json if isinstance(exchange.json, dict) else {}
    made = {field: answer[field] for field in ("id", "token") if field in answer}
    return {field: getattr(exchange.request, field) for field in ("method", "route", "ids", "query", "body")} | {
        "made": made
    }
