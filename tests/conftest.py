import json
import os
from pathlib import Path

import hypothesis
import pytest

os.environ.setdefault("MPLBACKEND", "Agg")

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("quick")

TESTS = Path(__file__).parent


@pytest.fixture(scope="session")
def human_data():
    """The folder of other people's data, which is not part of the project."""
    folder = Path(os.environ.get("LEAKYBAYES_DATA", TESTS.parents[1] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no human data: set LEAKYBAYES_DATA")
    return folder


@pytest.fixture(scope="session")
def reference():
    """Load high-precision values by name: ``reference("dbm")``."""
    return lambda name: json.loads((TESTS / "reference" / f"{name}.json").read_text())
