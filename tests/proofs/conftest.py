import pytest

from derivations import Derivation


@pytest.fixture
def proof():
    return Derivation("example", "An example")
