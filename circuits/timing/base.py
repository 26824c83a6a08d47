"""What the scalar timing circuits share: measurement, production, and the course of a trial."""

import abc
from collections.abc import Collection
from itertools import pairwise
from typing import ClassVar, Literal, Self

import numpy as np
import pydantic

from leakybayes.circuits.manipulations import Manipulable
from leakybayes.circuits.network import Network
from leakybayes.circuits.timing.course import INPUTS, MAX_GAP, Course, onset_gaps
from leakybayes.circuits.timing.critic import critic
from leakybayes.circuits.timing.estimating import Layer, preferred_intervals, rate_units
from leakybayes.circuits.timing.exploring import explorers, rate_explorer
from leakybayes.circuits.timing.gates import rate_gate
from leakybayes.circuits.timing.measuring import TimeCode, latches, pools
from leakybayes.circuits.timing.producing import rate_ramp, spiking_delay, spiking_production
from leakybayes.circuits.timing.sampling import spiking_columns
from leakybayes.circuits.timing.slow_cells import LEAST_PAUSE
from leakybayes.circuits.timing.stage import SpikingStage, Stage
from leakybayes.model import Output, RunOptions
from leakybayes.observers.timing import BLS
from leakybayes.parameters import Parameters, Search, parameter
from leakybayes.tasks.timing import Prior, ReadySetGo, payoffs
from leakybayes.trials import Trials

#: The widest `interval_range`, in ms.
INTERVAL_LIMITS = (50.0, 30_000.0)
LONGEST_SPIKING_STEP = 2.0
#: The share of a given prior that may lie outside `interval_range`.
STRAY_MASS = 0.01
USUAL_PAUSE = 300.0

_DAMAGE = ("lesion", "mistuning", "jitter", "delay", "silence")


class ScalarCircuit(Manipulable):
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
        "spiking", "Spiking cells from Ready to Go, or their quick counterpart in rate units"
    )
    prior: Prior | None = parameter(None, "The prior it starts from; flat if left out", unit="ms")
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
    pause: float | None = parameter(
        None,
        f"From Go to the next Ready, or longer if its `onset` says so; {USUAL_PAUSE:g} for spiking "
        f"cells, which need {LEAST_PAUSE:g}, and one step for rate units",
        unit="ms",
        ge=0,
        le=MAX_GAP,
        fit=False,
    )
    carry_over: bool = parameter(
        False, "Restart only at a new subject, and not at each session and block"
    )
    stage: SpikingStage | None = parameter(
        None, "The stage that lesion, mistuning, jitter, delay and silence reach; all if left out"
    )
    dt: float = parameter(
        1.0,
        "Time step, to which stimuli and responses are rounded; at most 2 if spiking",
        unit="ms",
        ge=0.05,
        le=5,
        fit=False,
    )

    #: For each output in ms beyond the usual ones, the variable that is read at Go.
    readouts: ClassVar[dict[str, str]] = {}
    #: The output that holds the learned weights at each sequence's last Go: name and unit.
    learned: ClassVar[tuple[str, str]]
    #: The name of the group that holds them, at each level.
    layer_names: ClassVar[dict[str, str]]
    #: Mistuning scales the output weights of each stage but the gates.
    tuned_weights: ClassVar = ("strength",)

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
        if self.level == "spiking" and self._pause < LEAST_PAUSE:
            raise ValueError(
                f"pause should be at least {LEAST_PAUSE:g} ms, for the spiking cells to switch off "
                f"(got {self.pause})"
            )
        for name in _DAMAGE:
            if self.level == "rate" and getattr(self, name):
                raise ValueError(f"{name} needs level='spiking'")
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

    def without_effect(self) -> dict[str, str]:
        harmless = not any(getattr(self, name) for name in _DAMAGE)
        idle = {"stage": "nothing is done to the circuit"} if harmless else {}
        return super().without_effect() | idle

    @abc.abstractmethod
    def layer(self, preferred: np.ndarray) -> Layer:
        """Return what turns the measurement into an estimate, given each unit's interval (ms)."""

    @property
    @abc.abstractmethod
    def reward_rate(self) -> float:
        """The rate of learning from reward while on target, per trial."""

    def stages(self) -> list[Stage]:
        """Return the parts of the network."""
        (measurement, code), preferred = self._measurement(), self._preferred
        name, layer = self.layer_names[self.level], self.layer(preferred)
        if self.level == "spiking":
            stages = [
                measurement,
                spiking_columns(name, layer, preferred, code, spiking_delay(self.dt)),
                explorers(),
                *spiking_production(self.wp, preferred, self.dt),
            ]
        else:
            stages = [
                rate_gate(),
                measurement,
                rate_units(name, layer, preferred, code.activity(preferred)),
                rate_explorer(),
                rate_ramp(self.wp, self.interval_range, self.dt),
            ]
        return [*stages, critic(self.wm, self.wp, self.reward_rate)]

    def intact(self, seed: int) -> Network:
        stages = self.stages()
        return Network(
            [group for stage in stages for group in stage.groups],
            [signal for stage in stages for signal in stage.signals],
            inputs=INPUTS,
            response="go",
            dt=self.dt,
        )

    def describe(self, seed: int = 0) -> Network:
        """Return the network. The seed only chooses what a lesion or jitter does."""
        return super().describe(seed)

    def exposed(self, network: Network) -> Collection[str]:
        if self.stage is None:
            return super().exposed(network)
        return [g.name for stage in self.stages() if stage.name == self.stage for g in stage.groups]

    def run(self, trials: Trials, options: RunOptions) -> Output:
        intervals, (shortest, longest) = trials.numbers("stimulus"), self.interval_range
        trials.require(
            (shortest <= intervals) & (intervals <= longest),
            "stimulus",
            f"an interval within the circuit's interval_range, {shortest:g} to {longest:g} ms",
        )
        deadline, gaps = self.deadline or 2 * longest, onset_gaps(trials)
        course = Course(intervals, gaps, payoffs(trials), self._pause, deadline, self.silence)
        bounds = trials.bounds_of(["subject"]) if self.carry_over else trials.bounds
        simulator, damage = self.start(options), self.damage(options.seed)
        spans = np.maximum(2 * intervals + self._pause, gaps)
        simulator.recording.check_room(round(spans.sum() / self.dt))
        variables = ["activity", "estimate", *self.readouts.values()]
        cells, table, weights, spikes = simulator.network.spiking_groups, [], [], 0.0
        for first, stop in pairwise(bounds):
            simulator.restart()
            playing = course.play(simulator, range(first, stop))
            for row in range(first, stop):
                if row == max(first, self.damage_at):
                    damage.strike(simulator)
                table.append([*next(playing), *(float(simulator[name]) for name in variables)])
                options.advance(1)
            weights.append(simulator[f"{self.layer_names[self.level]}.w"])
            spikes += sum(float(simulator[f"{group.name}.spike_count"]) for group in cells)

        output = self._output(np.array(table), np.array(weights))
        if cells:
            size = sum(group.size for group in cells)
            output.attrs["mean_rate"] = 1000 * spikes / size / simulator.time
        return self.finish(simulator, output, output["event_time"][:, 0].copy())

    def _output(self, table: np.ndarray, weights: np.ndarray) -> Output:
        ready, set_times, go, rewards, late, activity, estimates, *others = table.T.copy()
        output = Output(attrs={"missed": int(np.isnan(go).sum()), "late_onsets": int(late.sum())})
        output.add("measurement", self.time_code.decode(activity), unit="ms")
        output.add("estimate", estimates, unit="ms").add("response", go - set_times, unit="ms")
        output.add("missed", np.isnan(go)).add("reward", np.nan_to_num(rewards))
        for name, values in zip(self.readouts, others, strict=True):
            output.add(name, values, unit="ms")
        (name, unit), preferred = self.learned, self._preferred
        by_column = weights.reshape(len(weights), len(preferred), -1).mean(axis=2)
        output.add("preferred", preferred, ["preferred"], "ms")
        output.add(name, by_column, ["sequence", "preferred"], unit)
        return output.add_events(ready=ready, set=set_times, go=go)

    @property
    def _preferred(self) -> np.ndarray:
        return preferred_intervals(self.interval_range)

    @property
    def _pause(self) -> float:
        return USUAL_PAUSE * (self.level == "spiking") if self.pause is None else self.pause

    def _measurement(self) -> tuple[Stage, TimeCode]:
        stage = latches if self.level == "spiking" else pools
        return stage(self.wm, self.interval_range, self.dt)
