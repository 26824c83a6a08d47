"""The course of a trial: a pause, Ready, Set, the wait for Go, and one step of reward."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.inputs import Steps, pulses
from leakybayes.circuits.manipulations import SILENCE
from leakybayes.tasks.timing import Payoffs
from leakybayes.trials import Trials

INPUTS = ("resting", "ready_cue", "set_cue", "feedback", "reward")
#: The longest time between onsets, in ms.
MAX_GAP = 3_600_000.0
#: A silence begins this long after Set (ms), so that the cue itself is seen.
SILENCE_AFTER = 20.0

_PULSE = np.array([1.0, 0.0])


class Played(NamedTuple):
    """When a trial's Ready, Set and Go came (ms), and what it earned: NaN if there was no Go."""

    ready: float
    set: float
    go: float
    reward: float
    #: Whether Ready had to wait beyond its onset.
    late: bool


def onset_gaps(trials: Trials) -> np.ndarray:
    """Return the time (ms) from each trial's `onset` back to the last one's; 0 if none."""
    if "onset" not in trials:
        return np.zeros(len(trials))
    gaps, starts = np.diff(trials.onsets, prepend=0.0), trials.bounds[:-1]
    fits = (gaps > np.roll(trials.numbers("stimulus"), 1)) & (gaps <= MAX_GAP)
    fits[starts], gaps[starts] = True, 0
    trials.require(fits, "onset", "a time after the last trial's Set, and within an hour of it")
    return gaps


@dataclass(frozen=True)
class Course:
    """The trials as a network meets them. Times are in ms."""

    intervals: np.ndarray
    gaps: np.ndarray
    pay: Payoffs
    pause: float
    deadline: float
    silence: float

    def play(self, simulator: Simulator, rows: range) -> Iterator[Played]:
        """Run these rows in turn, and stop at each Go.

        Ready comes at its onset, or else when the pause is over.
        """
        dt, due, reward = simulator.network.dt, 0.0, math.nan
        for row in rows:
            # Each trial has its own noise, so an earlier Go leaves the later trials' as it was.
            simulator.reseed(row)
            began, due = simulator.time, due + self.gaps[row]
            wait = dt * max(round(max(self.pause, due - began) / dt), 1)
            set_time = wait + dt * round(self.intervals[row] / dt)
            go = self._await_go(simulator, _cues(wait, set_time, reward, dt), set_time)
            reward = go if math.isnan(go) else float(self.pay.reward(go - began - set_time, row))
            due = due if self.gaps[row] else began + wait
            yield Played(began + wait, began + set_time, go, reward, began + wait > due + dt)

    def _await_go(self, simulator: Simulator, cues: dict[str, Steps], set_time: float) -> float:
        """Return the time of the spike that is Go, which is the start of the last step."""
        if self.pause:
            # The last Go may still be on its way down a delayed axon, so listen only after Set.
            deaf = set_time + 2 * simulator.network.dt
            simulator.run(deaf, cues)
            cues, set_time = {}, set_time - deaf
        if self.silence:
            cues = cues | {SILENCE: pulses(set_time + SILENCE_AFTER, self.silence)}
        simulator.run(max(set_time + self.deadline, 0), cues, until_response=True)
        if self.silence:
            simulator[SILENCE] = 0
        return simulator.time - simulator.network.dt if simulator["go"] > 0 else math.nan


def _cues(ready: float, set_time: float, reward: float, dt: float) -> dict[str, Steps]:
    """Return the inputs up to Set. The first step brings the last trial's reward, if it has one.

    `resting` lasts until Ready, as a blank screen would, and shunts all that held the last trial.
    """
    step = np.array([0, dt])
    cues = {
        "resting": Steps(np.array([0, ready]), _PULSE),
        "ready_cue": Steps(step + ready, _PULSE),
        "set_cue": Steps(step + set_time, _PULSE),
    }
    if not math.isnan(reward):
        cues |= {"feedback": Steps(step, _PULSE), "reward": Steps(step, reward * _PULSE)}
    return cues
