import asyncio

import pytest

from adapters.sdks import pacing


@pytest.mark.parametrize(("slice_seconds", "others_ran"), [(-1, True), (3600, False)])
async def test_others_run_only_once_a_slice_is_used_up(monkeypatch, slice_seconds, others_ran):
    monkeypatch.setattr(pacing, "_SLICE_SECONDS", slice_seconds)
    other = asyncio.Event()
    asyncio.get_running_loop().call_soon(other.set)

    await pacing.Pacer().let_others_run()

    assert other.is_set() == others_ran
