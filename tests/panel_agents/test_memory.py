from panel_agents.memory import Record, summary


def test_decisions_come_first_but_leave_room_for_the_latest_advice():
    decisions = [Record("Which?", f"decision {day}", day, "Ana") for day in range(20)]
    advice = [Record("Which?", f"advice {day}", day) for day in range(100, 120)]

    def outcomes(records, most):
        return [line.rpartition(": ")[2] for line in summary(records, most).splitlines()]

    assert outcomes([*advice, *decisions], 3) == ["decision 19", "decision 18", "advice 119"]
    assert outcomes([*advice, decisions[0]], 3) == ["decision 0", "advice 119", "advice 118"]
    assert outcomes(decisions, 2) == ["decision 19", "decision 18"]
