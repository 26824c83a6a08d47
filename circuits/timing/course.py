"""The course of a trial: a pause, Ready, Set, the wait for Go, and one step of reward."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.manipulations import SILENCE
from leakybayes.trials import Trials

INPUTS = ("resting", "ready_cue", "set_cue", "feedback", "reward")
#: The longest time between onsets, in ms.
MAX_GAP = 3_600_000.0
#: A silence begins this long after Set (ms), so that the cue itself is seen.
SILENCE_AFTER = 20.0

_PULSE = np.array([1.0, 0.0])


class Events(NamedTuple):
    """When a trial's Ready, Set and Go came, in ms. Go is NaN if it did not."""

    ready: float
    set: float
    go: float


@dataclass(frozen=True)
class Course:
    """The times (ms) that are the same in every trial."""

    pause: float
    deadline: float
    silence: float
    dt: float

    def gaps(self, trials: Trials) -> np.ndarray:
        """Return the time from each trial's `onset` back to the last one's, or 0 if none."""
        if "onset" not in trials:
            return np.zeros(len(trials))
        gaps = np.diff(trials.onsets, prepend=0.0)
        fits = (gaps > np.roll(trials.numbers("stimulus"), 1)) & (gaps <= MAX_GAP)
        fits[trials.bounds[:-1]], gaps[trials.bounds[:-1]] = True, 0
        trials.require(fits, "onset", "a time after the last trial's Set, and within an hour of it")
        return gaps

    def play(self, simulator: Simulator, due: float, interval: float, reward: float) -> Events:
        """Run one trial, whose Ready comes at the time `due`, or when the pause is over if later.

        Its first step delivers the last trial's `reward`, unless that is NaN. The input `resting`
        lasts until Ready, as a blank screen would, and shunts all that held the last trial.
        """
        began, dt = simulator.time, self.dt
        ready = dt * max(round(max(self.pause, due - began) / dt), 1)
        set_time = ready + dt * round(interval / dt)
        step = np.array([0, dt])
        inputs = {
            "resting": Steps(np.array([0, ready]), _PULSE),
            "ready_cue": Steps(step + ready, _PULSE),
            "set_cue": Steps(step + set_time, _PULSE),
        }
        if not math.isnan(reward):
            inputs |= {"feedback": Steps(step, _PULSE), "reward": Steps(step, reward * _PULSE)}
        simulator.run(set_time + dt, inputs)
        hush = {SILENCE: pulses(SILENCE_AFTER, self.silence)} if self.silence else {}
        simulator.run(self.deadline, hush, until_response=True)
        if hush:
            simulator[SILENCE] = 0
        # Go has the time of its spike, which is the start of the last step.
        go = simulator.time - dt if simulator["go"] > 0 else np.nan
        return Events(began + ready, began + set_time, go)
