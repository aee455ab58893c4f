import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browsers import browser, browser_name, downloads, launched, playwright  # noqa: F401

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which are read in place and never committed."""
    folder = Path(os.environ.get("JUDGEMETER_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are not here; set JUDGEMETER_TEST_DATA")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in `tmp_path`, checks its exit code and returns the finished process."""

    def run(*args, code=0, env=None, timeout=180):
        done = subprocess.run(
            [sys.executable, "-m", "judgemeter", *map(str, args)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
