import os
from pathlib import Path

import pytest


@pytest.fixture
def kth():
    if "GRIDWEAVE_TRACES" not in os.environ:
        pytest.skip("needs GRIDWEAVE_TRACES")
    return Path(os.environ["GRIDWEAVE_TRACES"]) / "published/KTH-SP2.pyss-easy.swf.gz"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
