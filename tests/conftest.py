import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fst import _defaults
from fst._util import threads as _threads

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party corpora (data/) and sample files (formats/)."""
    folder = os.environ.get("FST_DATA")
    if not folder:
        pytest.skip("FST_DATA does not name the folder of corpora and sample files")
    return Path(folder)


@pytest.fixture
def eager_threads(monkeypatch):
    """Use every thread asked for, however small the work."""
    monkeypatch.setattr(_threads, "WORK_PER_THREAD", 1e-3)


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) and not val.isascii() else None


@pytest.fixture
def all_is_large(monkeypatch):
    """Store even a few rows in blocks, with a sample of about 300 of them."""
    monkeypatch.setattr(_defaults, "is_large", lambda size, **_: size > 2000)
    monkeypatch.setattr(_defaults, "PART_SIZE", 7000)
    monkeypatch.setattr(_defaults, "BLOCK_ENTRIES", 30_000)
    monkeypatch.setattr(_defaults, "sample_rows", lambda **_: 300)
