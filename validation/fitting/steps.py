"""The arithmetic of one step of `climb`, compiled because NumPy is slow on so few numbers."""

import numpy as np

from leakybayes.jit import jit

RIDGE = 1e-10


@jit()
def newton_step(
    gradient: np.ndarray,
    curvature: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    stride: np.ndarray,
) -> np.ndarray:
    """Maximise the quadratic model, pinning in turn each parameter that would leave its range.

    `below` and `above` lead to the bounds, and no step is longer than its `stride`.
    """
    size = gradient.size
    step, moving, system = np.zeros(size), np.zeros(size), np.zeros((size, size + 1))
    for i in range(size):
        moving[i] = above[i] > 0 if gradient[i] > 0 else below[i] < 0
    while True:
        for i in range(size):
            system[i, size] = moving[i] * gradient[i]
            for j in range(size):
                damped = curvature[i, j] + (i == j) * RIDGE * (curvature[i, i] + stride[i] ** -2.0)
                system[i, j] = damped if moving[i] and moving[j] else 1.0 * (i == j)
                system[i, size] -= moving[i] * damped * step[j]
        _solve(system)
        share, first, stop = 1.0, -1, 0.0
        for i in range(size):
            move = system[i, size]
            edge = min(above[i], stride[i]) if move > 0 else max(below[i], -stride[i])
            if moving[i] and move != 0 and (edge - step[i]) / move < share:
                share, first, stop = (edge - step[i]) / move, i, edge
        for i in range(size):
            step[i] += share * system[i, size]
        if first < 0:
            return step
        step[first], moving[first] = stop, 0.0


@jit()
def bfgs_update(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> bool:
    """Update in place, unless the curvature along the step is not positive; say which.

    Powell's damping keeps the curvature positive where the surface's is not.
    """
    size, modelled, found = step.size, 0.0, 0.0
    expected = np.zeros(size)
    for i in range(size):
        for j in range(size):
            expected[i] += curvature[i, j] * step[j]
        modelled += step[i] * expected[i]
        found += step[i] * change[i]
    if modelled <= 0:
        return False
    if found < 0.2 * modelled:
        weight, found = 0.8 * modelled / (modelled - found), 0.2 * modelled
        for i in range(size):
            change[i] = weight * change[i] + (1 - weight) * expected[i]
    for i in range(size):
        for j in range(size):
            curvature[i, j] += change[i] * change[j] / found - expected[i] * expected[j] / modelled
    return True


@jit()
def _solve(system: np.ndarray) -> None:
    """Solve a positive definite system in place: its last column becomes the solution."""
    size = len(system)
    for i in range(size):
        for j in range(size, i - 1, -1):
            system[i, j] /= system[i, i]
        for row in range(size):
            if row != i:
                for j in range(size, i - 1, -1):
                    system[row, j] -= system[row, i] * system[i, j]
