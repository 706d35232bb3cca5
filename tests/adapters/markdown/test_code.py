import pytest

from adapters.markdown.code import outside_code


@pytest.mark.parametrize(
    "expected",
    [
        "",
        "A `b` C ``d ` e`` F",
        "A\n```py\nb\n```\nC",
        "- A\n  ~~~\n  b\n  ~~~\n- C",
        "````\n```\na\n```\n````\nB",
        "A\r\n```\r\nnever closed",
        "A `B\n\nC` D",
        "A \\`B\\` C",
        "A \\\\`b` `c\\` D",
        "A `b\nc` D ``E`",
        "| A | `b` |\n|---|---|\n| `c` | D |",
        "> ```\n> a\n\nB",
        "A\n\n    ONLY INDENTED",
    ],
)
def test_only_prose_is_changed(expected):
    assert outside_code(expected.lower(), str.upper) == expected
