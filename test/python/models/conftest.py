import os
from pathlib import Path

import pytest

BUILD = Path(__file__).parents[3] / "build"


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("INGOT_CACHE_DIR", str(BUILD / "test/cache"))
    monkeypatch.setenv("INGOT_DEVICE", "sim:gfx942")
    monkeypatch.setenv("INGOT_VERIFY_EACH", "1")
