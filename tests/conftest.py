import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import callgist
from callgist.cli import callgist as command
from tests.helpers import themed

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the workers, which have a core each
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# In a fresh checkout, one worker compiles the kernels while the other runs tests that need none of them.
FIRST = ("tests/masking/test_leaks", "tests/formats/", "tests/test_jit", "tests/chain/", "tests/run/")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [*map(item.nodeid.startswith, FIRST), True].index(True))


@pytest.fixture(scope="session")
def themed_model():
    return callgist.train(themed(60), from_scratch=True, topics=6, phrase_support=5)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            command, list(map(str, arguments)), input=input, standalone_mode=False, catch_exceptions=False
        )
        assert (result.return_value or result.exit_code) == status, result.stderr
        return result

    return invoke
