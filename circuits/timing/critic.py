"""Learning from reward: one unit turns a scalar reward into a signed correction.

Reads `feedback`, `reward`, `lateness` and `estimate`. Gives `correction`, in ms, for one step.
"""

import math

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.stage import Stage

#: How fast the running mean of the errors follows them, per trial.
DRIFT_RATE = 0.01
#: Errors that keep one sign raise the learning rate by this factor at most.
MOST_BOOST = 16.0


def critic(wm: float, wp: float, learning_rate: float) -> Stage:
    """A unit that learns which way responses miss from a reward that only says how far.

    The reward gives the size s of the relative error. The ramp's own `lateness` δ was part of that
    error, so its likely signed value is s·tanh(s·δ/σ²), where σ² = w_m²/2 is about the variance of
    the rest. What is left after taking δ away has mean 0 only if responses are on target.

    The rate is multiplied by 1 + z²/2, where z is the running mean of that remainder in SDs of its
    own noise: learning is fast after the cost moves, and quiet otherwise. It never passes
    2·w_p/gain, beyond which the noise of large errors would outweigh what they teach.
    """
    variance = wm**2 / 2
    # This makes the mean remainder about equal to the true error, whatever the two noises.
    gain = 1 + variance / wp**2
    drift_sd = math.sqrt(variance * gain * DRIFT_RATE / 2)
    unit = Group(
        "critic",
        1,
        "error : 1\ndrift : 1",
        values={
            "variance": variance,
            "gain": gain,
            "drift_rate": DRIFT_RATE,
            "alarm": 1 / (2 * drift_sd**2),
            "fastest": min(MOST_BOOST * learning_rate, 2 * wp / gain),
            "learning_rate": learning_rate,
        },
        each_step="""
        size = sqrt(clip(-reward, 0, inf)) / estimate
        error = feedback * gain * (size * tanh(size * lateness / variance) - lateness)
        drift += drift_rate * (error - feedback * drift)
        """,
    )
    rate = "clip(learning_rate * (1 + alarm * drift * drift), 0, fastest)"
    correction = Signal("correction", "critic", f"-{rate} * error * estimate")
    return Stage([unit], [correction])
