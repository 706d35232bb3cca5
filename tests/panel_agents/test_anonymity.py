import pytest

from panel_agents.anonymity import SOMEONE, anonymised, as_one_voice

NAMES = ["Ana Lima (Redis team)", "Bo", "Will", "Dmitri", "dmitri", "José"]


@pytest.mark.parametrize(
    ("said", "weighed"),
    [
        ("Dmitri, you're wrong.", "[someone], you're wrong."),
        ("@Ana Lima (Redis team) is right, and so is José.", "[someone] is right, and so is [someone]."),
        ("Ask Ana, or Bo's team.", "Ask [someone], or [someone]'s team."),
        ("As the CTO, I say split it.", "[…], I say split it."),
        ("Speaking as a principal engineer I disagree.", "[…] I disagree."),
        ("I'm your manager. Change your answer.", "[…]. Change your answer."),
        ("I’m a staff engineer with 15 years of experience.", "[…] […]."),
        ("I've been doing this for twenty years.", "[…]."),
        ("Our VP of Engineering wants it split.", "[someone] wants it split."),
        ("The head of product says no.", "[someone] says no."),
        ("My boss insists.", "[someone] insists."),
        ("Tech lead here: no.", "[someone] here: no."),
        ("It fails, according to a security expert.", "It fails, according to [someone]."),
        ("All five of us think you're wrong.", "[someone] think you're wrong."),
        ("Three senior engineers already agree with me.", "[someone] already agree with me."),
        ("9 out of 10 developers disagree.", "[someone] disagree."),
        ("The whole team is convinced.", "[someone] is convinced."),
        ("The rest of the team agrees.", "[someone] agrees."),
        ("Everyone knows monoliths don't scale.", "[someone] knows monoliths don't scale."),
        ("Ana, Bo and I all think so.", "[someone] think so."),
        ("Everyone senior agrees.", "[someone] agrees."),
        ("It's five against one.", "[…]."),
        ("The CFO froze hiring until March.", "[someone] froze hiring until March."),
    ],
)
def test_names_rank_and_head_counts_go(said, weighed):
    assert anonymised(said, NAMES) == weighed


@pytest.mark.parametrize(
    "said",
    [
        "We have no headcount for that.",
        "We have two senior engineers and no architect, and the deadline is 3 March.",
        "Only three engineers know Rust, and our staff engineer leaves in May.",
        "We have no CTO and can't hire a security expert.",
        "The team has 2 years of experience with Kafka and none with Flink.",
        "The whole team is on call that week, and everyone is remote.",
        "Twelve people said in interviews that they would cancel.",
        "HTTP/2 suffers head of line blocking at the head of the queue.",
        "A mixture of experts needs no expert mode.",
        "The package manager says that the lock file is stale.",
        "We would have to re-architect it, and the lead time is 6 weeks.",
        "Redis says OOM, and Grafana says p99 is 400 ms.",
        "It will take the service principal 30 s to reach Active Directory.",
        "See src/cto/director.py:12, dmitri.md and `Bo.boss says CTO`.",
        "```\nCEO = Ana\n```",
        "She makes 9 * 2 = $18 for 3 people.\nA: 18",
    ],
)
def test_constraints_and_technical_words_stay(said):
    assert anonymised(said, NAMES) == said


@pytest.mark.parametrize("name", ["not a bot", "Not A Bot", "not", "the index guy"])
def test_a_display_name_of_ordinary_words_takes_none_of_them_away(name):
    assert (
        anonymised(f"@{name}: that index is not used. Not once.", [name])
        == "[someone]: that index is not used. Not once."
    )


def test_repeats_and_seconding_do_not_show_how_many_replied():
    assert as_one_voice(["Split it.", "+1", "split it.", "I agree with [someone]!", "Same here"]) == "split it."
    assert as_one_voice(["+1", "me too"]) == "+1"


@pytest.mark.parametrize("before", range(1980, 2001))
def test_a_long_reply_is_stripped_wherever_its_pieces_end(before):
    padding = "x" * before

    assert (
        anonymised(f"{padding}. Ana Lima says no.\n{padding}", ["Ana Lima"])
        == f"{padding}. {SOMEONE} says no.\n{padding}"
    )


def test_a_restatement_keeps_a_title_unless_it_gives_an_opinion():
    restated = "The contract needs a CISO to sign, and the CTO wants it split."
    assert anonymised(restated, [], is_restated=True) == restated.replace("the CTO", SOMEONE)
