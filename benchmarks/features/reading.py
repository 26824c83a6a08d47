"""Reading trial files.

Method: a CSV file with a text subject, a block, a condition and two times in seconds.
`read_trials` also checks each row's width, the numbers and the unit, and keeps line numbers; the
peer, `pandas.read_csv`, only parses.
"""

from collections.abc import Iterator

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
