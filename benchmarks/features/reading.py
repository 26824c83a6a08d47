"""Reading trial files.

Method: a CSV file with a text subject, a block, a condition and two times in seconds.
`read_trials` also checks each row's width, the numbers and the unit, and keeps line numbers; the
peer, `pandas.read_csv`, only parses. The BIDS folder has 50 people with 4 runs of 250 trials; the
peer reads each file, labels it from its name, and joins them.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import leakybayes as lb
from benchmarks.harness import Row, time_call


def rows(long: bool) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for n in (1000, 1_000_000):
        stimulus = rng.uniform(0.5, 1.5, n)
        pd.DataFrame(
            {
                "subject": np.char.zfill((np.arange(n) // 1000).astype(str), 4),
                "block": np.arange(n) % 1000 // 100,
                "condition": rng.choice(["visual", "auditory"], n),
                "stimulus": stimulus.round(6),
                "response": (stimulus * rng.normal(1, 0.1, n)).round(6),
            }
        ).to_csv("trials.csv", index=False)
        ours = time_call(lambda: lb.read_trials("trials.csv", unit="s"), warm=False)
        peer = time_call(lambda: pd.read_csv("trials.csv", dtype={"subject": str}), warm=False)
        assert np.allclose(ours.result.response, 1000 * peer.result.response)
        yield Row("CSV", f"{n:,} rows", ours, {"pandas.read_csv": peer})

    for subject in range(50):
        Path(f"bids/sub-{subject:02}/func").mkdir(parents=True)
        for run in range(1, 5):
            events = {
                "onset": np.arange(250) * 2.0,
                "trial_type": rng.choice(["low", "high"], 250),
                "response_time": rng.uniform(0.3, 0.6, 250).round(3),
            }
            name = f"bids/sub-{subject:02}/func/sub-{subject:02}_task-tone_run-{run}_events.tsv"
            pd.DataFrame(events).to_csv(name, sep="\t", index=False)
    ours = time_call(lambda: lb.read_trials("bids"), warm=False)
    peer = time_call(_bids_by_hand, warm=False)
    assert np.allclose(ours.result.reaction_time, 1000 * peer.result.response_time)
    yield Row("BIDS", "200 files", ours, {"pandas.read_csv": peer})


def _bids_by_hand() -> pd.DataFrame:
    paths = sorted(Path("bids").glob("sub-*/func/*_events.tsv"))
    tables = {tuple(path.name.split("_")[::2]): pd.read_csv(path, sep="\t") for path in paths}
    return pd.concat(tables, names=["subject", "run"])
