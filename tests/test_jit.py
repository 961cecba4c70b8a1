import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

KERNEL = """
from callgist import limit
from callgist.jit import kernel

@kernel
def bound(value):
    return min(value, limit.MOST)
"""


@pytest.fixture
def package(tmp_path):
    """A copy of jit.py, with a kernel that takes a constant from another file."""
    (folder := tmp_path / "callgist").mkdir()
    shutil.copy(ROOT / "src/callgist/jit.py", folder)
    for name, source in (("__init__", ""), ("limit", "MOST = 3"), ("bounded", KERNEL)):
        (folder / f"{name}.py").write_text(source)

    def run(cache=tmp_path / "cache"):
        script = "from callgist.bounded import bound; print(bound(99))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done.stdout.strip(), "Compiling" in done.stderr

    return run


def test_a_kernel_is_compiled_once_never_stale_and_survives_a_damaged_cache(package, tmp_path):
    assert [package(), package()] == [("3", True), ("3", False)]
    (tmp_path / "callgist/limit.py").write_text("MOST = 7")
    assert package() == ("7", True)
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(b"damaged")
    assert package()[0] == package(cache=os.devnull + "/nowhere")[0] == "7"
