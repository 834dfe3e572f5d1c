import pytest

from tests.support.pages import Computer


@pytest.fixture
def shop(user_home):
    (user_home / "shop").mkdir()
    return user_home / "shop"


@pytest.fixture
def laptop(tmp_path, shop):
    return Computer(tmp_path / "laptop", shop)


@pytest.fixture
def desktop(tmp_path, shop):
    """It writes no pages of its own."""
    return Computer(tmp_path / "desktop", shop, sync=False)
