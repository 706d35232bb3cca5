import pytest

from adapters.terminal.files import save
from bot.ports.posts import File


@pytest.mark.parametrize("subject", ["split-the-api-" * 9, "重點" * 100])
def test_a_long_name_keeps_its_beginning_and_its_extension(tmp_path, subject):
    save(File(f"2026-01-02-{subject}.md", "text"), tmp_path)

    (saved,) = tmp_path.iterdir()
    assert saved.name.startswith("2026-01-02-")
    assert saved.suffix == ".md"
