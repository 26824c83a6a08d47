"""A quadratic flow: how three held numbers move while an outcome is shown."""

from typing import NamedTuple

import numpy as np

from leakybayes.jit import jit

#: A flow in fewer dimensions leaves the last ones at 0.
DIMENSIONS = 3
#: Each monomial is the product of these two of (1, z₀, z₁, z₂).
FIRST, SECOND = np.triu_indices(DIMENSIONS + 1)
MONOMIALS = FIRST.size
#: The count of the coefficients and the start, which come first among a flow's numbers.
FITTED = 2 * DIMENSIONS * MONOMIALS + DIMENSIONS
#: How fast the part of z that is out of reach leaks away.
RETURN = 3.0

# Runge–Kutta steps to an outcome; where each stage of a step is taken, and its weight.
_STEPS, _AHEAD, _WEIGHTS = 2, (0.0, 0.5, 0.5, 1.0), (1 / 6, 1 / 3, 1 / 3, 1 / 6)


class Flow(NamedTuple):
    """Outcome x runs dz/ds = ``coefficients[x] @ monomials(z)`` from s = 0 to 1.

    The monomials saturate at ±`reach`, and any excess leaks away, so z is always bounded.
    """

    #: Over (outcome, dimension, monomial).
    coefficients: np.ndarray
    #: z at the start of a sequence.
    start: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Flow":
        """Return the flow whose `numbers` these are."""
        coefficients, start, reach = np.split(numbers, [-2 * DIMENSIONS, -DIMENSIONS])
        return cls(coefficients.reshape(2, DIMENSIONS, MONOMIALS), start, reach)

    @property
    def numbers(self) -> np.ndarray:
        return np.concatenate(self, axis=None)

    def velocity(self, outcome: int, z: np.ndarray) -> np.ndarray:
        """Return dz/ds at each row of z."""
        within = z.clip(-self.reach, self.reach)
        quadratic = np.einsum("...m,dm->...d", monomials(within), self.coefficients[outcome])
        return quadratic - RETURN * (z - within)

    def scaled(self, factors: np.ndarray) -> "Flow":
        """Return the same flow, for z multiplied by these factors."""
        coefficients = self.coefficients * factors[:, None] / monomials(factors)
        return Flow(coefficients, self.start * factors, self.reach * np.abs(factors))

    def follow(
        self,
        outcomes: np.ndarray,
        bounds: np.ndarray,
        kicks: np.ndarray | None = None,
        *,
        kept: float = 1.0,
        slopes: bool = False,
    ) -> np.ndarray:
        """Return z after each outcome, over (trial, dimension, 1). Sequences begin at `bounds`.

        Before each outcome, z is multiplied by `kept` and its row of `kicks` is added. With
        `slopes`, the last axis goes on with the derivatives by the coefficients and the start.
        """
        by_start = np.eye(FITTED)[-DIMENSIONS:]
        first = np.column_stack([self.start, by_start[:, : FITTED * slopes]])
        found = np.empty((len(outcomes), *first.shape))
        kicks = np.zeros(found.shape[:2]) if kicks is None else kicks
        forms = np.zeros((2, DIMENSIONS, DIMENSIONS + 1, DIMENSIONS + 1))
        forms[..., FIRST, SECOND] = self.coefficients
        forms += forms.swapaxes(2, 3)
        # Copies, so that one compiled kernel suits all arrays.
        shown = outcomes.astype(np.int64), bounds.astype(np.int64)
        _follow(forms, self.reach.copy(), first, *shown, kicks, float(kept), found)
        return found


def monomials(z: np.ndarray) -> np.ndarray:
    """Return 1, each z_d and each product of two, along the last axis."""
    factors = np.concatenate([np.ones_like(z[..., :1]), z], axis=-1)
    return factors[..., FIRST] * factors[..., SECOND]


@jit(fastmath={"contract"})
def _follow(
    forms: np.ndarray,
    reach: np.ndarray,
    first: np.ndarray,
    outcomes: np.ndarray,
    bounds: np.ndarray,
    kicks: np.ndarray,
    kept: float,
    found: np.ndarray,
) -> None:
    """Integrate z and its slopes together. With f = (1, z), dz_d/ds is f·forms[x, d]·f / 2."""
    width, f, products = first.shape[1], np.ones(DIMENSIONS + 1), np.zeros(MONOMIALS)
    state, stage, velocity = first.copy(), first.copy(), np.zeros_like(first)
    for sequence in range(bounds.size - 1):
        total = first.copy()
        for trial in range(bounds[sequence], bounds[sequence + 1]):
            x = outcomes[trial]
            for d in range(DIMENSIONS):
                for k in range(width):
                    total[d, k] *= kept
                total[d, 0] += kicks[trial, d]
            for turn in range(4 * _STEPS):
                ahead, weight = _AHEAD[turn % 4] / _STEPS, _WEIGHTS[turn % 4] / _STEPS
                for d in range(DIMENSIONS):
                    if turn % 4 == 0:
                        for k in range(width):
                            state[d, k] = total[d, k]
                    for k in range(width):
                        stage[d, k] = state[d, k] + ahead * velocity[d, k]
                    f[d + 1] = min(max(stage[d, 0], -reach[d]), reach[d])
                for m in range(MONOMIALS):
                    products[m] = f[FIRST[m]] * f[SECOND[m]]
                for d in range(DIMENSIONS):
                    a, b, c, constant = 0.0, 0.0, 0.0, 0.0
                    for i in range(DIMENSIONS + 1):
                        constant += forms[x, d, 0, i] * f[i]
                        a += forms[x, d, 1, i] * f[i]
                        b += forms[x, d, 2, i] * f[i]
                        c += forms[x, d, 3, i] * f[i]
                    speed = (constant + a * f[1] + b * f[2] + c * f[3]) / 2
                    a = a if f[1] == stage[0, 0] else -RETURN * (d == 0)
                    b = b if f[2] == stage[1, 0] else -RETURN * (d == 1)
                    c = c if f[3] == stage[2, 0] else -RETURN * (d == 2)
                    for k in range(width):
                        velocity[d, k] = a * stage[0, k] + b * stage[1, k] + c * stage[2, k]
                    velocity[d, 0] = speed - RETURN * (stage[d, 0] - f[d + 1])
                    if width > 1:
                        for m in range(MONOMIALS):
                            velocity[d, 1 + (x * DIMENSIONS + d) * MONOMIALS + m] += products[m]
                    for k in range(width):
                        total[d, k] += weight * velocity[d, k]
            for d in range(DIMENSIONS):
                for k in range(width):
                    found[trial, d, k] = total[d, k]
