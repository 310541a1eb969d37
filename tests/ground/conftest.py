import pytest

from ground.survey.orchard import Orchard
from ground.survey.store import Store


@pytest.fixture
def orchard():
    store = Store(None)
    yield Orchard(store)
    store.close()
