import os
from pathlib import Path

import pytest

REAL_DATA = os.environ.get("HARNESS_DATA")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in its own folder, with its own cache, and cannot download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_OFFLINE", "1")
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("HARNESS_TRACEBACK", raising=False)


@pytest.fixture
def real_data(request, monkeypatch):
    """For a test marked `real_data("name", ...)`, which is skipped without those datasets."""
    for name in request.node.get_closest_marker("real_data").args:
        if not REAL_DATA or not (request.config.invocation_params.dir / REAL_DATA / name).is_dir():
            pytest.skip(f"HARNESS_DATA does not hold {name}")
    folder = Path(request.config.invocation_params.dir, REAL_DATA)
    monkeypatch.setenv("HARNESS_DATA", str(folder))
    return folder
