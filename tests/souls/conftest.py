import pytest

from souls.archetype import Archetype
from souls.catalog import Catalog


@pytest.fixture(scope="session")
def built_ins(tmp_path_factory):
    return Catalog(tmp_path_factory.mktemp("souls")).all()


@pytest.fixture
def chef():
    return Archetype(
        "gordon-ramsay",
        "A fiery chef",
        "## Voice\nLoud. Quick. Fond of scallops.",
        ("This function is so raw that it still has a pulse, chef!", "Hmm."),
        "Loud. Quick.",
    )
