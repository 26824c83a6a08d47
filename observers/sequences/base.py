"""What observers and circuits that predict categories have in common."""

import numpy as np

from leakybayes.model import Model, Output
from leakybayes.parameters import parameter
from leakybayes.tasks.sequences.dirichlet import PseudoCounts, check_size
from leakybayes.trials import Trials


class SequenceModel(Model):
    """A model whose output is ``prediction(trial, category)``, made before each outcome."""

    prior: PseudoCounts = parameter((1.0, 1.0), "Dirichlet pseudo-count of each category")

    @property
    def prior_mean(self) -> np.ndarray:
        """P₀, the prediction before any outcome."""
        return np.array(self.prior) / sum(self.prior)

    @property
    def prior_gain(self) -> float:
        """G = 1/(Σ prior + 1), the weight of the first outcome after a change."""
        return 1 / (sum(self.prior) + 1)

    def outcomes(self, trials: Trials) -> np.ndarray:
        """Return the trials' outcomes, checked against this model's categories."""
        check_size(len(trials), len(self.prior))
        return trials.categories("outcome", len(self.prior))


def prediction_output(before: np.ndarray, after: np.ndarray) -> Output:
    """Pack the predictions made before each row's outcome and after it."""
    dims = ("trial", "category")
    return Output().add("prediction", before, dims).add("updated_prediction", after, dims)
