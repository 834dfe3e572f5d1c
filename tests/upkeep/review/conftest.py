import pytest

from tests.support.devices import Device
from tests.support.findings import patient as patient


@pytest.fixture
def laptop(tmp_path):
    return Device(tmp_path / "laptop")


@pytest.fixture
def desktop(tmp_path):
    return Device(tmp_path / "desktop")
