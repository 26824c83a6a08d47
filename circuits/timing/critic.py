"""Learning from reward: do more of whatever was being tried when the reward was better than usual.

Reads `feedback`, `reward`, `whim` and `estimate`. Gives `correction`, in ms, for one step.
"""

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.exploring import stretch
from leakybayes.circuits.timing.stage import Stage

#: The usual reward, and the usual distance from it, are means over about this many trials.
REWARD_TRIALS, SPREAD_TRIALS = 10, 20
#: How fast the running mean of the hints follows them, per trial.
DRIFT_RATE = 0.007
#: That mean doubles the learning rate when it is about 1.7 SDs of its own noise from 0.
ALARM = 0.3 / DRIFT_RATE
#: It raises the rate by this factor at most.
MOST_BOOST = 32.0
#: A step is at most this share of the exploration. At that size, its own noise is a third of the
#: errors' SD.
LARGEST_STEP = 0.2

_RULE = f"""
seen += feedback
surprise = feedback * (reward - usual)
usual += surprise / clip(seen, 1, {REWARD_TRIALS})
surprise *= int(seen > 1)
spread += feedback * (abs(surprise) - spread) / clip(seen - 1, 1, {SPREAD_TRIALS})
hint = whim * clip(surprise / (spread + 1e-100), -3, 3)
drift += drift_rate * (hint - feedback * drift)
"""


def critic(wm: float, wp: float, learning_rate: float) -> Stage:
    """A neuromodulatory unit that correlates exploration with reward (node perturbation).

    hint = whim·(R − R̄)/A, where R̄ is the usual reward and A the usual |R − R̄|. So neither the
    reward's zero nor its scale matters. The correction is step·hint·estimate. Hints that keep one
    sign raise the step, so learning is fast after the cost moves, and quiet otherwise.
    """
    # Near the target, a relative error e makes the mean hint −2·e·stretch / (the errors' variance).
    step = learning_rate * (wm**2 / 2 + wp**2) / (2 * stretch(wp))
    unit = Group(
        "critic",
        1,
        "\n".join(f"{name} : 1" for name in ("seen", "usual", "spread", "hint", "drift")),
        values={
            "drift_rate": DRIFT_RATE,
            "alarm": ALARM,
            "step": step,
            "largest": min(MOST_BOOST * step, LARGEST_STEP * stretch(wp)),
        },
        each_step=_RULE,
    )
    boosted = "clip(step * (1 + (alarm * drift * drift)**2), 0, largest)"
    return Stage("critic", [unit], [Signal("correction", "critic", f"{boosted} * hint * estimate")])
