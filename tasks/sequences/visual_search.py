"""A search for a target that favours some locations."""

import itertools

import numpy as np
import pandas as pd
import pydantic

from leakybayes.errors import ParameterError
from leakybayes.parameters import parameter
from leakybayes.tasks.sequences.dirichlet import outcome_columns
from leakybayes.tasks.task import Task
from leakybayes.trials import MAX_TRIALS


class VisualSearch(Task):
    """The visual search of Ryali, Reddy & Yu 2018, §3: fixed odds, laid out anew in each block.

    A layout assigns the `odds` to locations. Each subject meets every layout once, in an order of
    their own, before any returns: six blocks for three locations. `sample` draws `n_trials` for
    **each** subject. The columns are `subject`, `block`, `layout` (such as ``"9:1:3"``),
    `outcome` (the target's location) and ``p_true_k`` for each location k. Models need a `prior`
    with one pseudo-count for each location.

    >>> trials = VisualSearch(subjects=11).sample(540, seed=1)
    >>> len(trials), trials.block.nunique(), trials.layout.nunique()
    (5940, 6, 6)
    """

    odds: tuple[pydantic.PositiveFloat, ...] = parameter(
        (1.0, 3.0, 9.0), "Relative frequency of the target's locations", min_length=2, max_length=6
    )
    block_length: int = parameter(90, "Trials in each block", ge=1, le=MAX_TRIALS)
    subjects: int = parameter(1, "Number of subjects", ge=1)

    def draw(self, n_trials: int, rng: np.random.Generator) -> pd.DataFrame:
        if n_trials * self.subjects > MAX_TRIALS:
            raise ParameterError(f"n_trials × subjects should be at most {MAX_TRIALS:,}")
        layouts = np.unique(list(itertools.permutations(self.odds)), axis=0)
        block = np.arange(n_trials) // self.block_length
        rounds = block[-1] // len(layouts) + 1
        in_order = np.tile(np.arange(len(layouts)), (self.subjects, rounds, 1))
        layout = rng.permuted(in_order, axis=2).reshape(self.subjects, -1)[:, block].ravel()
        names = np.array([":".join(f"{share:g}" for share in odds) for odds in layouts], object)
        return pd.DataFrame(
            {
                "subject": np.repeat(np.arange(1, self.subjects + 1), n_trials),
                "block": np.tile(block + 1, self.subjects),
                "layout": names[layout],
            }
            | outcome_columns(layouts[layout] / sum(self.odds), rng)
        )
