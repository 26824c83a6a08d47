"""What the scalar timing circuits share: measurement, production, and the course of a trial."""

import abc
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar, Literal, Self

import numpy as np
import pydantic

from leakybayes.circuits.circuit import Circuit
from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.inputs import Steps
from leakybayes.circuits.network import Network
from leakybayes.circuits.timing.estimating import preferred_intervals
from leakybayes.circuits.timing.measuring import TimeCode, latches, pools
from leakybayes.circuits.timing.producing import rate_ramp, spiking_ramp
from leakybayes.circuits.timing.stage import Stage
from leakybayes.model import Output, RunOptions
from leakybayes.observers.timing import BLS
from leakybayes.parameters import Parameters, Search, parameter
from leakybayes.tasks.timing import Payoffs, Prior, ReadySetGo, payoffs
from leakybayes.trials import Trials

#: The widest `interval_range`, in ms.
INTERVAL_LIMITS = (50.0, 30_000.0)
LONGEST_SPIKING_STEP = 2.0
#: The share of a given prior that may lie outside `interval_range`.
STRAY_MASS = 0.01

_PULSE = np.array([1.0, 0.0])


class ScalarCircuit(Circuit):
    """Measurement and production with scalar variability. A subclass supplies what lies between."""

    wm: float = parameter(
        0.16,
        "Weber fraction of measurement",
        ge=0.04,
        le=0.4,
        fit=Search(starts=(0.07, 0.14, 0.28), scale="log", by_default=True),
    )
    wp: float = parameter(
        0.1,
        "Weber fraction of production",
        ge=0.02,
        le=0.3,
        fit=Search(starts=(0.05, 0.1, 0.2), scale="log", by_default=True),
    )
    level: Literal["spiking", "rate"] = parameter(
        "spiking", "Whether measurement and production are LIF cells or rate units"
    )
    prior: Prior | None = parameter(None, "The prior it starts from; none if left out", unit="ms")
    interval_range: tuple[float, float] = parameter(
        (100.0, 2500.0), "The shortest and longest interval it takes", unit="ms"
    )
    deadline: float | None = parameter(
        None,
        "A trial with no Go this long after Set is missed; if left out, twice the longest interval",
        unit="ms",
        gt=0,
        le=4 * INTERVAL_LIMITS[1],
    )
    carry_over: bool = parameter(False, "Keep what was learned from session to session")
    dt: float = parameter(
        1.0, "Time step; at most 2 if spiking", unit="ms", ge=0.05, le=5, fit=False
    )

    #: For each output in ms beyond the usual ones, the variable that is read at Go.
    readouts: ClassVar[dict[str, str]] = {}
    #: The output that holds the learned weights at each sequence's last Go: name, variable, unit.
    learned: ClassVar[tuple[str, str, str]]

    @pydantic.model_validator(mode="after")
    def _buildable(self) -> Self:
        (shortest, longest), (least, most) = self.interval_range, INTERVAL_LIMITS
        if not least <= shortest < longest <= most:
            raise ValueError(
                f"interval_range should rise, within {least:g} to {most:,g} ms "
                f"(got {self.interval_range})"
            )
        if self.level == "spiking" and self.dt > LONGEST_SPIKING_STEP:
            raise ValueError(
                f"dt should be at most {LONGEST_SPIKING_STEP:g} ms for LIF cells (got {self.dt})"
            )
        if self.prior is not None:
            intervals, masses = self.prior.quadrature(0.1, relative=True)
            stray = masses[(intervals < shortest) | (intervals > longest)].sum()
            if stray > STRAY_MASS:
                raise ValueError(
                    f"prior has {stray:.0%} of its mass outside interval_range "
                    f"({shortest:g} to {longest:g} ms)"
                )
        return self

    @property
    def time_code(self) -> TimeCode:
        """How the signal `activity` stands for the time since Ready."""
        return self._measurement()[1]

    def exact(self, task: Parameters | None = None) -> BLS:
        return BLS(wm=self.wm, wp=self.wp).knowing(task)

    def usual_task(self) -> ReadySetGo | None:
        return None if self.prior is None else ReadySetGo(prior=self.prior)

    def stimulus_range(self) -> tuple[float, float]:
        return self.interval_range

    def with_prior(self, prior: Parameters | None) -> Self:
        return self.replace(prior=prior)

    def carrying_over(self, carry: bool = True) -> Self:
        return self.replace(carry_over=carry)

    @abc.abstractmethod
    def middle_stages(self, preferred: np.ndarray, centres: np.ndarray) -> list[Stage]:
        """Return what turns `activity` into `estimate`, given each unit's interval and activity."""

    def describe(self, seed: int = 0) -> Network:
        """Return the network, which is the same for every seed."""
        measurement, code = self._measurement()
        preferred = preferred_intervals(self.interval_range)
        production = spiking_ramp if self.level == "spiking" else rate_ramp
        stages = [
            measurement,
            *self.middle_stages(preferred, code.activity(preferred)),
            production(self.wp, self.interval_range, self.dt),
        ]
        return Network(
            [group for stage in stages for group in stage.groups],
            [signal for stage in stages for signal in stage.signals],
            inputs=("ready_cue", "set_cue", "feedback", "reward"),
            response="go",
            dt=self.dt,
        )

    def run(self, trials: Trials, options: RunOptions) -> Output:
        intervals, (shortest, longest) = trials.numbers("stimulus"), self.interval_range
        trials.require(
            (shortest <= intervals) & (intervals <= longest),
            "stimulus",
            f"an interval within the circuit's interval_range, {shortest:g} to {longest:g} ms",
        )
        pay = payoffs(trials)
        bounds = trials.bounds_of(["subject"]) if self.carry_over else trials.bounds
        simulator = self.start(options)
        simulator.recording.check_room(round(2 * intervals.sum() / self.dt))
        variables = ["activity", "estimate", *self.readouts.values()]
        table = np.empty((len(trials), 3 + len(variables)))
        weights_name, weights_variable, weights_unit = self.learned
        weights = []
        for first, stop in pairwise(bounds):
            simulator.restart()
            for row, events in self._play(simulator, range(first, stop), intervals, pay):
                table[row] = [*events, *(float(simulator[name]) for name in variables)]
                options.advance(1)
            weights.append(simulator[weights_variable])

        ready_times, responses, rewards, activity, estimates, *others = table.T.copy()
        output = Output(attrs={"missed": int(np.isnan(responses).sum())})
        output.add("measurement", self.time_code.decode(activity), unit="ms")
        output.add("estimate", estimates, unit="ms").add("response", responses, unit="ms")
        output.add("missed", np.isnan(responses)).add("reward", rewards)
        for name, values in zip(self.readouts, others, strict=True):
            output.add(name, values, unit="ms")
        output.add("preferred", preferred_intervals(self.interval_range), ["preferred"], "ms")
        output.add(weights_name, np.array(weights), ["sequence", "preferred"], weights_unit)
        return self.finish(simulator, output, ready_times)

    def _play(
        self, simulator: Simulator, rows: range, intervals: np.ndarray, pay: Payoffs
    ) -> Iterator[tuple[int, tuple[float, float, float]]]:
        """Run trials; at each Go, yield the row, the time of Ready, the response and its reward.

        A trial opens with one step of feedback on the last, in units of squared error (ms²).
        """
        pulse, deadline = np.array([0, self.dt]), self.deadline or 2 * self.interval_range[1]
        feedback: dict[str, Steps] = {}
        for row in rows:
            began, set_time = simulator.time, self.dt * (1 + round(intervals[row] / self.dt))
            cues = {
                "ready_cue": Steps(pulse + self.dt, _PULSE),
                "set_cue": Steps(pulse + set_time, _PULSE),
            }
            # Each trial has its own noise, so an earlier Go leaves the later trials' as it was.
            simulator.reseed(row)
            simulator.run(set_time + deadline, cues | feedback, until_response=True)
            answered = simulator["go"] > 0
            response = simulator.time - began - set_time if answered else np.nan
            reward = float(pay.reward(response, row))
            yield row, (began + self.dt, response, reward)
            scaled = (reward - pay.peak[row]) / pay.curvature[row]
            feedback = {
                "feedback": Steps(pulse, _PULSE * answered),
                "reward": Steps(pulse, _PULSE * scaled),
            }

    def _measurement(self) -> tuple[Stage, TimeCode]:
        stage = latches if self.level == "spiking" else pools
        return stage(self.wm, self.interval_range, self.dt)
