import pytest

from edge.link.publisher import Publisher
from tests.edge.link.relay import free_address


@pytest.fixture
def address():
    return free_address()


@pytest.fixture
def publisher(address, tmp_path):
    with Publisher(address) as publisher:
        publisher.begin(tmp_path, "first")
        yield publisher
