"""A short chaos run is clean, and is not once a safeguard is taken away."""

import os

import pytest

from benchmarks.chaos.run import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the launcher forks"),
]


async def test_kills_and_faults_do_no_harm(tmp_path):
    report = await run(tmp_path, kills=12, seed=1)

    assert report.is_clean, str(report)


async def test_without_looking_before_reposting_messages_are_doubled(tmp_path):
    report = await run(tmp_path, kills=8, seed=1, without="looking")

    assert report.harm["doubled"], str(report)
    assert not report.is_clean
