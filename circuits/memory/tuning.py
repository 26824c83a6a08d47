"""Homeostasis: a memory that drifts while it should hold retunes its own weights.

With l_k a pool's activity less the mean, low-passed, the slow weights' gain follows
dg = −η·Σ l_k·dl_k, and each pool's offset do_k = −η′·dl_k. That is gradient descent on the square
of the drift. It pauses while the memory is changed on purpose, and when its firing is interrupted:
else it would take silence for drift, and store the memory in g and o.
"""

from typing import TYPE_CHECKING

import numpy as np

from leakybayes.circuits.network import Group, Values

if TYPE_CHECKING:
    from leakybayes.circuits.memory.spiking import SpikingMemory

#: In ms: the low-pass filter, and the pause that follows a change.
SMOOTHING, PAUSE = 25.0, 150.0
#: In ms: an offset is corrected in this time, and a gain too when Σ l² = 1.
OFFSET_TIME, GAIN_TIME = 3750.0, 50.0
#: Firing is interrupted while the fast and slow synapses' sums differ by more than this share.
INTERRUPTED = 0.2
#: The gain's limit either way, which keeps the weights' sign.
MOST_GAIN = 0.5
#: Running sums from which `oscillates` judges a trial. Nothing in the network reads them.
GAUGES = ("roughness", "steady_steps")
#: A few volleys do no harm, so oscillation is judged over at least this long, in ms.
JUDGED_OVER = 5000.0


def synapses(memory: "SpikingMemory", name: str, rest: float, busy: str, values: Values) -> Group:
    """Return the one-cell group that holds a memory's `gain`, offsets and `slow` sum."""
    pools, dt, rate = list(memory.driven), memory.dt, float(memory.self_tuning)
    slow, fast = (" + ".join(f"{memory.name}{k}_{way}" for k in pools) for way in ("slow", "fast"))
    statements = [
        f"slow = {slow}",
        f"fast = {fast}",
        f"steady = int(abs(fast - slow) < {INTERRUPTED} * slow)",
        "roughness += steady * ((fast - last_fast) * to_share)**2",
        "steady_steps += steady",
        "last_fast = fast",
        f"quiet_steps = steady * int({busy} <= 0) * (quiet_steps + 1)",
        "tuning = int(quiet_steps > pause_steps)",
    ]
    for k in pools:
        statements += [
            f"drift{k} = smoothing * ({memory.name}{k}_slow - slow / {len(pools)} - level{k})",
            f"gain -= tuning * gain_rate * drift{k} * (level{k} + drift{k} / 2)",
            f"offset{k} -= tuning * offset_rate * drift{k}",
            f"level{k} += drift{k}",
        ]
    statements.append(f"gain = clip(gain, -{MOST_GAIN}, {MOST_GAIN})")
    own = {
        "last_fast": len(pools) * rest,
        "to_share": memory.inflow_synapse / dt / (len(pools) * rest),
        "pause_steps": PAUSE / dt,
        "smoothing": dt / SMOOTHING,
        "gain_rate": rate * memory.time_constant / (memory.feedback + 1) / GAIN_TIME,
        "offset_rate": rate * memory.time_constant / OFFSET_TIME,
        **{f"level{k}": memory.scale * memory.start[k] for k in pools},
    }
    state = ["gain", "slow", "quiet_steps", "last_fast", *GAUGES]
    state += [f"{variable}{k}" for k in pools for variable in ("offset", "level")]
    equations = "\n".join(f"{variable} : 1" for variable in state)
    return Group(name, 1, equations, values={**own, **values}, each_step="\n".join(statements))


def oscillates(
    roughness: np.ndarray, steps: np.ndarray, spikes: np.ndarray, dt: float
) -> np.ndarray:
    """Return whether, around each trial, the pooled spike count swings by more than its mean.

    Its variance over its squared mean is compared with 1, plus three times what Poisson cells give.
    """
    begun, total = np.cumsum(steps) - steps, np.sum(steps) + 1
    stretch = (begun / total * max(total * dt // JUDGED_OVER, 1)).astype(int)
    roughness, steps, spikes = (np.bincount(stretch, part) for part in (roughness, steps, spikes))
    return (roughness / steps > 1 + 3 * steps / spikes)[stretch]
