"""Our EXP circuits as plain arrays for the other simulators, and their answers decoded.

A job's inputs ``target`` and ``gate`` hold one value for each `window` ms. A peer returns
``u[window, circuit]``, read at the start of each. The first outcome comes after one window.

Spiking, with arrays over (circuit, cell) and memory and error cells side by side:

    τ·dv/dt = bias + from_u·u + from_target·target − blocked·(1 − gate) − v + noise·√(2τ)·ξ
    v ≥ −1; a spike at v > 1 sets v = 0, holds it for one step, and adds `kick` to u
    u ← decay·u in each step

Rate, with arrays over circuits:  τ·du/dt = gain·gate·(reach·target − u)
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leakybayes.circuits import ExpCircuit, Network
from leakybayes.circuits.sequences.integrator import WINDOW
from leakybayes.trials import DEFAULT_ONSET_SPACING

_WINDOWS = round(DEFAULT_ONSET_SPACING / WINDOW)
_COMMON = ("tau", "noise", "decay", "reach")


def exp_job(circuits: Sequence[ExpCircuit], outcomes: np.ndarray, seed: int) -> dict[str, Any]:
    """Describe gated binary circuits that differ only in their gains."""
    first = circuits[0]
    weights = _spiking if first.level == "spiking" else _rate
    described = [weights(circuit.describe(seed)) for circuit in circuits]
    job = {name: np.array([one[name] for one in described]) for name in described[0]}
    return {name: values[0] if name in _COMMON else values for name, values in job.items()} | {
        "name": f"{first.level}-{len(circuits)}-{first.neurons}-{first.noise}",
        "spiking": first.level == "spiking",
        "dt": first.dt,
        "window": WINDOW,
        "duration": DEFAULT_ONSET_SPACING * len(outcomes),
        "target": np.roll(np.repeat(2.0 * outcomes - 1, _WINDOWS), 1),
        "gate": np.tile(np.eye(_WINDOWS)[1], len(outcomes)),
    }


def predictions(circuits: Sequence[ExpCircuit], u: np.ndarray) -> np.ndarray:
    """Turn a peer's readings into ``prediction[circuit, trial, category]``."""
    # Brian2's monitor may read one step late, so the rate unit is read a window early, at rest.
    at_onsets = u[int(circuits[0].level == "spiking") :: _WINDOWS].astype(float)
    readings = [{"held": column, "update": 0 * column} for column in at_onsets.T]
    return np.array([c.decode(r, r)["prediction"] for c, r in zip(circuits, readings, strict=True)])


def _spiking(network: Network) -> dict[str, Any]:
    memory, error = (group.values for group in network.groups)
    decay, none = network.decay(network.signals[0]), np.zeros_like(memory["bias"])
    return {
        "tau": memory["tau"],
        "noise": memory.get("noise", 0.0),
        "decay": decay,
        "u": sum(signal.initial for signal in network.signals),
        "v": np.r_[memory["v"], error["v"]],
        "bias": np.r_[memory["bias"], error["bias"]],
        "from_u": np.r_[memory["encoder"] * memory["slope"], error["encoder"] * error["slope"]],
        "from_target": np.r_[none, error["encoder"] / 2],
        "blocked": np.r_[none, np.full_like(error["bias"], error["inhibition"])],
        "kick": np.r_[memory["decoder"], error["decoder"]] * (1 - decay) * 1000 / network.dt,
    }


def _rate(network: Network) -> dict[str, Any]:
    return {name: network.groups[0].values[name] for name in ("tau", "reach", "u", "gain")}
