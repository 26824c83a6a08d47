"""What a response earns. As in the literature a "cost" is this reward: more is better."""

import abc
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from leakybayes.errors import ParameterError
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.timing.priors import normal_density

_NOISE_NODES = np.linspace(-6, 6, 241)


def quadratic_reward(response: Any, target: Any, peak: Any, curvature: Any, truncated: Any) -> Any:
    """Return peak − curvature·(response − target)², or 0 if that is negative and `truncated` is 1.

    Plain arithmetic, so it takes numbers and NumPy or JAX arrays, and Numba compiles it.

    >>> round(quadratic_reward(900.0, 800.0, 100.0, 1e-4, 1.0), 6)
    99.0
    """
    reward = peak - curvature * (response - target) ** 2
    return reward - reward * truncated * (reward < 0)


class Cost(Parameters):
    """The reward for each response to each stimulus."""

    shift: float = parameter(
        0.0, "Reward peaks where response − stimulus equals this", unit="ms or degrees"
    )

    @abc.abstractmethod
    def reward(self, response: ArrayLike, stimulus: ArrayLike) -> np.ndarray:
        """Return the reward, broadcast over responses and stimuli."""

    @abc.abstractmethod
    def columns(self) -> dict[str, Any]:
        """Return the columns that stand for this cost in a table of trials."""

    def expected(self, estimate: np.ndarray, sd: np.ndarray, stimulus: np.ndarray) -> np.ndarray:
        """Return the mean reward of responses drawn from N(`estimate`, `sd`)."""
        weights = normal_density(_NOISE_NODES, 0, 1)
        terms = (
            weight * self.reward(estimate + z * sd, stimulus)
            for z, weight in zip(_NOISE_NODES, weights / weights.sum(), strict=True)
        )
        return sum(terms, start=np.zeros(()))


class QuadraticCost(Cost):
    """peak − scale·curvature·(response − stimulus − shift)², floored at 0 if `truncate`.

    >>> QuadraticCost(shift=-150, scale=0.5).reward([850, 1050], 1000)
    array([100.,  98.])
    """

    positional: ClassVar = ("shift",)

    curvature: float = parameter(
        1e-4, "Reward lost per squared error", unit="1/ms² or 1/deg²", gt=0
    )
    scale: float = parameter(1.0, "k, which multiplies the curvature", gt=0)
    peak: float = parameter(100.0, "Reward of a perfect response", ge=0)
    truncate: bool = parameter(False, "Pay 0 in place of a negative reward")

    def reward(self, response: ArrayLike, stimulus: ArrayLike) -> np.ndarray:
        target, curvature = np.add(stimulus, self.shift), self.scale * self.curvature
        return quadratic_reward(np.asarray(response), target, self.peak, curvature, self.truncate)

    def columns(self) -> dict[str, Any]:
        return {
            "cost_shift": self.shift,
            "reward_peak": self.peak,
            "reward_curvature": self.scale * self.curvature,
            "reward_truncated": int(self.truncate),
        }

    def expected(self, estimate: np.ndarray, sd: np.ndarray, stimulus: np.ndarray) -> np.ndarray:
        error, curvature = estimate - stimulus - self.shift, self.scale * self.curvature
        whole = self.peak - curvature * (error**2 + sd**2)
        if not self.truncate:
            return whole
        from scipy.special import ndtr

        # The first three moments of a normal, taken over the errors that are paid.
        reach, sd = np.sqrt(self.peak / curvature), np.maximum(sd, 1e-12)
        paid = ndtr((reach - error) / sd) - ndtr((-reach - error) / sd)
        edges = (reach + error) * normal_density(reach, error, sd)
        edges += (reach - error) * normal_density(-reach, error, sd)
        return whole * paid + curvature * sd**2 * edges


class CustomCost(Cost):
    """Any reward: ``function(response − shift, stimulus)``, for arrays that broadcast.

    >>> absolute = CustomCost(lambda response, stimulus: -abs(response - stimulus))
    >>> absolute.reward([790, 820], 800)
    array([-10., -20.])
    """

    positional: ClassVar = ("function",)

    function: Callable[[np.ndarray, np.ndarray], ArrayLike] = parameter(
        doc="Reward as a function of response and stimulus; more is better"
    )

    def reward(self, response: ArrayLike, stimulus: ArrayLike) -> np.ndarray:
        response, stimulus = np.broadcast_arrays(np.subtract(response, self.shift), stimulus)
        reward = np.asarray(self.function(response, stimulus), dtype=float)
        if reward.shape != response.shape or not np.isfinite(reward).all():
            raise ParameterError(
                "CustomCost: function should return one finite reward for each response"
            )
        return reward

    def columns(self) -> dict[str, Any]:
        return {"cost_shift": self.shift, "cost_function": "custom"}
