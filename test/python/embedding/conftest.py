import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installed tree, outside the checkout, that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    command = ["cmake", "--install", ROOT / "build", "--prefix", folder / "first"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved")
