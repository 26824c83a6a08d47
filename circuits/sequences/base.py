"""Showing a circuit a sequence of outcomes, and reading its predictions."""

import abc
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pydantic

from leakybayes.circuits.circuit import Circuit
from leakybayes.circuits.engines import Simulator
from leakybayes.circuits.inputs import Steps
from leakybayes.circuits.manipulations import Damage, Manipulable
from leakybayes.circuits.populations.neuron import Neuron, lif
from leakybayes.model import Output, RunOptions
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.parameters import Search, parameter
from leakybayes.trials import DEFAULT_ONSET_SPACING, Trials

MAX_CATEGORIES = 16
MAX_NEURONS = 200_000
MIN_NEURONS_PER_CHANNEL = 20
MAX_GAP = 3_600_000.0
#: From a restart to the first outcome, in ms.
LEAD_IN = 100.0
#: Predictions are lost if, over a stretch of about this many trials, their squared error to the
#: formula is above this share of a constant guess's, and their RMSE above this floor.
LOST_STRETCH, LOST_SHARE, LOST_FLOOR = 50, 0.5, 0.02

Readings = dict[str, np.ndarray]


class SequenceCircuit(Circuit, SequenceModel):
    """A circuit that sees each outcome at its onset, and is read just before the next one.

    It has one channel for each category, or a single one (category 1) for two categories.
    """

    level: Literal["spiking", "rate"] = parameter("spiking", "Spiking cells or rate units")
    neurons: int = parameter(
        800, "Spiking cells in all", ge=MIN_NEURONS_PER_CHANNEL, le=MAX_NEURONS
    )
    noise: float = parameter(
        0.1, "SD of a spiking cell's potential", unit="thresholds", ge=0, le=1, fit=Search()
    )

    #: The parameters that the rate level does not read.
    spiking_only: ClassVar[tuple[str, ...]] = ("neurons", "noise")

    @pydantic.model_validator(mode="after")
    def _has_room_for_its_categories(self) -> Self:
        if len(self.prior) > MAX_CATEGORIES:
            raise ValueError(f"prior may have at most {MAX_CATEGORIES} categories in a circuit")
        least = MIN_NEURONS_PER_CHANNEL * len(self.channels)
        if self.level == "spiking" and self.neurons < least:
            raise ValueError(f"neurons should be {least} or more for {len(self.prior)} categories")
        return self

    @property
    def neuron(self) -> Neuron:
        """The kind of spiking cell. Override this to use equations of your own."""
        return replace(lif(self.noise), single_precision=self.noise > 0)

    @property
    def channels(self) -> dict[str, int]:
        """The category of each channel, by the suffix of the channel's names."""
        return {"": 1} if len(self.prior) == 2 else {str(k): k for k in range(len(self.prior))}

    @property
    def final_wait(self) -> float:
        """From a sequence's last outcome to the last reading, in ms."""
        return max(DEFAULT_ONSET_SPACING, self.least_gap)

    @property
    @abc.abstractmethod
    def least_gap(self) -> float:
        """The time that the circuit needs between onsets, in ms."""

    @property
    @abc.abstractmethod
    def readouts(self) -> Sequence[str]:
        """The network's variables that `decode` needs."""

    @property
    @abc.abstractmethod
    def persistent_groups(self) -> Sequence[str]:
        """The spiking groups that hold memory, and so must fire in every trial."""

    @abc.abstractmethod
    def stimulus(self, outcomes: np.ndarray, onsets: np.ndarray) -> dict[str, Steps]:
        """Return the inputs that show one sequence."""

    @abc.abstractmethod
    def decode(self, before: Readings, after: Readings) -> Output:
        """Turn the readouts before and after each trial into predictions, and note any faults."""

    @property
    def gauges(self) -> Sequence[str]:
        """The network's variables that `diagnose` needs, beside the spike counts."""
        return ()

    def diagnose(self, output: Output, before: Readings, after: Readings) -> None:
        """Note any faults that the gauges and spike counts show."""

    @property
    def undisturbed(self) -> bool:
        """Whether it is sure to equal its formula, so that a run need not compare the two."""
        return False

    def without_effect(self) -> dict[str, str]:
        idle = self.spiking_only if self.level == "rate" else ()
        return super().without_effect() | dict.fromkeys(idle, "the rate level has no spiking cells")

    def noise_free(self) -> Self:
        return self.replace(noise=0)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        outcomes, onsets, bounds = self.outcomes(trials), self._onsets(trials), trials.bounds
        simulator = self.start(options)
        spans = onsets[bounds[1:] - 1] + self.final_wait
        simulator.recording.check_room(round(spans.sum() / self.dt))
        counters = [f"{group.name}.spike_count" for group in simulator.network.spiking_groups]
        names = list(dict.fromkeys([*self.readouts, *self.gauges, *counters]))
        damage, struck_at = Damage(), 0
        if isinstance(self, Manipulable):
            damage, struck_at = self.damage(options.seed), self.damage_at
        trial_times, sequences = np.empty(len(trials)), []
        for first, last, span in zip(bounds[:-1], bounds[1:], spans, strict=True):
            simulator.restart()
            trial_times[first:last] = simulator.time + onsets[first:last]
            inputs = self.stimulus(outcomes[first:last], onsets[first:last])
            at = np.append(onsets[first:last], span)
            play = functools.partial(simulator.run, read=names, on_reads=options.advance)
            if damage and first < struck_at < last:
                strike = functools.partial(damage.strike, simulator)
                sequences.append(_interrupted(play, inputs, at, struck_at - first, strike))
            else:
                if struck_at <= first:
                    damage.strike(simulator)
                sequences.append(play(span, inputs, at=at))
            options.advance(-1)  # The last reading is not a trial.

        before = {name: np.concatenate([part[name][:-1] for part in sequences]) for name in names}
        after = {name: np.concatenate([part[name][1:] for part in sequences]) for name in names}
        with np.errstate(all="ignore"):
            output = self.decode(before, after)
            self.diagnose(output, before, after)
            self._compare_with_formula(output, trials, options.seed)
        if counters:
            durations = np.append(np.diff(onsets), 0.0)
            durations[bounds[1:] - 1] = self.final_wait
            spikes = {name.split(".")[0]: after[name] - before[name] for name in counters}
            self._add_firing(output, simulator, spikes, durations / 1000)
        output.add_events(outcome=trial_times)
        return self.finish(simulator, output, trial_times)

    def probabilities(self, channels: Sequence[np.ndarray], *, clip: Any = True) -> np.ndarray:
        """Turn each channel's estimate of its category's probability into rows that sum to 1.

        For a stack of circuits, a channel is over (trial, circuit), and each may `clip` or not.
        """
        least = np.where(clip, 0.0, -np.inf)[..., None]
        rows = np.empty((*channels[0].T.shape, max(len(channels), 2)))
        if len(channels) == 1:
            share = np.maximum(channels[0].T, least)
            rows[..., 1] = np.minimum(share, 1 - least, out=share)
            rows[..., 0] = np.subtract(1, share, out=share)
            return rows
        excess = (sum(channels) - 1) / len(channels)
        shares = [np.maximum((channel - excess).T, least) for channel in channels]
        return np.divide(np.stack(shares, axis=-1), np.asarray(sum(shares))[..., None], out=rows)

    def _onsets(self, trials: Trials) -> np.ndarray:
        """Return onsets in ms from each restart, on the grid of time steps."""
        starts, lengths = trials.bounds[:-1], np.diff(trials.bounds)
        gaps = np.diff(trials.onsets, prepend=0.0)
        fits = (gaps >= self.least_gap - 1e-6) & (gaps <= MAX_GAP)
        fits[starts] = True
        if not fits.all():
            expected = f"an onset {self.least_gap:g} ms to 1 hour after the one before"
            Trials(trials.table.assign(onset=trials.onsets)).require(fits, "onset", expected)
        onsets = trials.onsets - trials.onsets[starts].repeat(lengths) + LEAD_IN
        return np.rint(onsets / self.dt) * self.dt

    def _compare_with_formula(self, output: Output, trials: Trials, seed: int) -> None:
        if self.undisturbed or (formula := self.formula()) is None:
            return
        wanted = formula.run(trials, RunOptions(seed))["updated_prediction"]
        stretches = max(len(trials) // LOST_STRETCH, 1)
        stretch = np.arange(len(trials)) * stretches // len(trials)
        error, guess = (
            np.bincount(stretch, ((answer - wanted) ** 2).mean(axis=1)) / np.bincount(stretch)
            for answer in (output["updated_prediction"], self.prior_mean)
        )
        lost = error > np.maximum(LOST_SHARE * guess, LOST_FLOOR**2)
        what = "lost: the predictions were little nearer to the formula's than a constant guess"
        note_fault(output, lost[stretch], what)

    def _add_firing(
        self, output: Output, simulator: Simulator, spikes: Readings, seconds: np.ndarray
    ) -> None:
        per_cell = sum(spikes.values()) / sum(simulator.network.group(name).size for name in spikes)
        output.add("firing_rate", per_cell / seconds, unit="Hz")
        output.attrs["mean_rate"] = float(np.sum(per_cell) / seconds.sum())
        for name in self.persistent_groups:
            note_fault(output, spikes[name] == 0, f"silent: the {name} cells did not fire")


def _interrupted(
    play: Callable[..., Readings],
    inputs: dict[str, Steps],
    at: np.ndarray,
    trial: int,
    act: Callable[[], None],
) -> Readings:
    """Play a sequence that is read `at` these times, and `act` just before one of its trials."""
    cut, early, late = at[trial], {}, {}
    for name, course in inputs.items():
        times, values = np.broadcast_arrays(*course)
        early[name] = Steps(times[times < cut], values[times < cut])
        late[name] = Steps(times[times >= cut] - cut, values[times >= cut])
    first = play(cut, early, at=at[:trial])
    act()
    second = play(at[-1] - cut, late, at=at[trial:] - cut)
    return {name: np.concatenate([first[name], second[name]]) for name in first}


def note_fault(output: Output, failed: np.ndarray, what: str) -> None:
    """Add a fault if any trial failed, saying how many did and which was first.

    For a stack of circuits, `failed` is over (circuit, trial).
    """
    if not failed.any():
        return
    rows = np.atleast_2d(failed)
    counts, firsts = np.count_nonzero(rows, axis=1).tolist(), rows.argmax(axis=1).tolist()
    for index in np.flatnonzero(counts).tolist():
        faults = output.stacked_faults.setdefault(index, []) if failed.ndim > 1 else output.faults
        share = f"{counts[index]:,} of {rows.shape[1]:,} trials"
        faults.append(f"{what} in {share} (first: trial {firsts[index]})")
