"""The ideal observer of a magnitude: measure it, estimate it, produce it."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, ClassVar, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from leakybayes.errors import ParameterError, TrialsError, UnsupportedError
from leakybayes.model import Model, Output, RunOptions
from leakybayes.observers.timing.frame import Frame
from leakybayes.observers.timing.lapses import LAPSE, Lapses, with_lapses
from leakybayes.observers.timing.likelihood import Grid, log_densities, measurement_grid
from leakybayes.observers.timing.noise import REACH, Noise
from leakybayes.observers.timing.policy import Policy
from leakybayes.parameters import Parameters, parameter
from leakybayes.search import Free
from leakybayes.seeds import random_stream
from leakybayes.tasks.timing import (
    Cost,
    Empirical,
    Gaussian,
    Prior,
    QuadraticCost,
    Reproduction,
    payoffs,
)
from leakybayes.tasks.timing.priors import normal_density
from leakybayes.trials import Trials, TrialsLike

#: Averages are taken in batches of this many stimuli times measurements.
BATCH = 2**20
LAPSE_NODES = 2000
#: A response this unlikely may stem from a far measurement, so it is summed over more SDs.
FAR_LOG_P, FAR_REACH = -30.0, 30.0


class MagnitudeObserver(Model):
    """What `BLS` and `RotationObserver` share. They differ only in their kind of noise.

    `prior` and `cost` are the observer's beliefs, and stay as they are when the trials change.
    """

    positional: ClassVar = ("prior",)

    #: Whether the SD of the noise grows in proportion to the magnitude.
    scalar: ClassVar[bool]
    #: The parameters that hold the measurement noise and the production noise.
    noise_names: ClassVar[tuple[str, str]]
    unit: ClassVar[str]
    #: The task that this observer does; its defaults are the paper's original prior and cost.
    task: ClassVar[type[Reproduction]]

    prior: Prior | None = parameter(None, "Belief about stimuli; if None, each subject's own")
    cost: Cost | None = parameter(None, "Belief about reward; if None, an unshifted quadratic")
    offset: float = parameter(0.0, "Added to the estimate, before production noise")
    lapse: float = parameter(0.0, "Share of responses that ignore the stimulus", ge=0, lt=1)
    linear_outside: tuple[float, float] | None = parameter(
        None, "Measurements beyond which the policy follows its tangent"
    )

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.linear_outside and self.linear_outside[0] >= self.linear_outside[1]:
            raise ValueError("linear_outside should be (least, greatest)")
        if self.scalar and self.prior is not None and sum(self.prior.support) <= 0:
            raise ValueError("prior should lie above 0 ms; RotationObserver takes signed stimuli")
        return self

    @property
    def noises(self) -> tuple[Noise, Noise]:
        """The measurement noise and the production noise."""
        measurement, production = (getattr(self, name) for name in self.noise_names)
        return Noise(measurement, self.scalar), Noise(production, self.scalar)

    def run(self, trials: Trials, options: RunOptions) -> Output:
        stimuli, (measurement, production) = self.stimuli(trials), self.noises
        measured = measurement.perturb(stimuli, random_stream(options.seed, "measurement"))
        chances = random_stream(options.seed, "lapse").random(len(trials))
        frame = self.frame(trials)
        relative = frame.inside(measured)
        estimates, strays = np.empty((2, len(trials)))
        lapsed = chances < self.lapse
        for rows, observer in self.by_subject(trials):
            estimates[rows] = observer.policy(relative[rows])
            if self.lapse:
                strays[rows] = observer.lapses().quantile(chances[rows] / self.lapse)
            options.advance(rows.stop - rows.start)
        estimates = frame.outside(estimates)
        responses = production.perturb(estimates, random_stream(options.seed, "production"))
        responses[lapsed] = strays[lapsed]

        output = Output().add("measurement", measured, unit=self.unit)
        output.add("estimate", estimates, unit=self.unit).add("response", responses, unit=self.unit)
        if "cost_shift" in trials and "cost_function" not in trials:
            default = self.cost if isinstance(self.cost, QuadraticCost) else self.default_cost()
            output.add("reward", payoffs(trials, default).reward(responses))
        elif self.cost is not None:
            output.add("reward", self.cost.reward(responses, stimuli))
        return output

    def frame(self, trials: Trials) -> Frame:
        """Return where the prior stands on each trial: here, always in its place."""
        return Frame()

    def knowing(self, task: Parameters | None) -> Self:
        """Return this observer with a task's prior and cost for its beliefs.

        As in the paper, the policy ignores a quadratic reward's floor, which is rarely reached.
        """
        if not isinstance(task, Reproduction):
            return self
        cost = task.cost
        cost = cost.replace(truncate=False) if isinstance(cost, QuadraticCost) else cost
        return self.replace(prior=task.prior, cost=cost, linear_outside=None)

    def optimum(self, truth: Model, swept: Collection[str]) -> dict[str, float]:
        """Return the swept beliefs that would make this observer the true one, if any do."""
        if not isinstance(truth, MagnitudeObserver) or {"prior", "cost"} & set(swept):
            return {}
        known: dict[str, Any] = {"offset": truth.offset}
        for belief, parts in (("prior", truth.prior), ("cost", truth.cost)):
            known |= {f"{belief}.{name}": value for name, value in parts or ()}
        true = {name: known[name] for name in swept if name in known}
        try:
            best = self.replace(**true)
        except ParameterError:  # The true prior or cost is of another kind.
            return {}
        ours, theirs = ((o.prior, o.offset, o.cost.shift if o.cost else 0) for o in (best, truth))
        return {k: v for k, v in true.items() if isinstance(v, float)} if ours == theirs else {}

    def searches(self, trials: Trials) -> list[Free]:
        """Return what can be fitted. Ranges in ms or degrees follow the size of the stimuli."""
        (measurement, production), stimuli = self.noise_names, self.stimuli(trials)
        centre, unit = float(stimuli.mean()), self.unit
        spread = float(stimuli.std()) or abs(centre) / 10 or 1.0
        if self.scalar:
            means = (centre / 10, centre * 3)
            offered = [
                Free(measurement, 0.005, 1.5, scale="log"),
                Free(production, 0.002, 1.5, scale="log"),
                Free("offset", -2 * centre, 2 * centre, unit=unit),
            ]
        else:
            means = (centre - 20 * spread, centre + 20 * spread)
            offered = [
                Free(measurement, spread / 50, spread * 50, scale="log", unit=unit),
                Free(production, spread / 200, spread * 50, scale="log", unit=unit),
                Free("offset", -20 * spread, 20 * spread, unit=unit),
            ]
        offered.append(LAPSE)
        if isinstance(self.prior, Gaussian):
            offered.append(Free("prior.mean", *means, unit=unit))
            offered.append(Free("prior.sd", spread / 10, spread * 10, scale="log", unit=unit))
        return offered

    def usual_free(self, trials: Trials) -> tuple[str, ...]:
        return (*self.noise_names, "offset", "lapse")

    def usual_task(self) -> Reproduction | None:
        return None if self.prior is None else self.task(prior=self.prior)

    def with_prior(self, prior: Parameters | None) -> Self:
        return self.replace(prior=prior)

    def policy(self, measurements: ArrayLike) -> np.ndarray:
        """Return the estimate that earns most for each measurement (Eq 3), plus `offset`."""
        flat = _finite("measurements", measurements).ravel()
        estimates = self.decision_rule()(flat, self.noises[0])[0] + self.offset
        return estimates.reshape(np.shape(measurements))

    def log_likelihood(self, trials: TrialsLike) -> np.ndarray:
        """Return log p(response | stimulus) for each row (Eq 16); NaN for a missed response."""
        trials = Trials.of(trials)
        stimuli, responses = self.stimuli(trials), trials.numbers("response", missing_ok=True)
        log_p, frame = np.empty(len(trials)), self.frame(trials)
        for rows, observer in self.by_subject(trials):
            log_p[rows] = observer._log_density(responses[rows], stimuli[rows], frame.of(rows))
        return (
            log_p if trials.given_positions is None else log_p[np.argsort(trials.given_positions)]
        )

    def log_density(self, responses: ArrayLike, stimuli: ArrayLike) -> np.ndarray:
        """Return log p(response | stimulus), per ms or per degree, for arrays that broadcast."""
        responses, stimuli = np.broadcast_arrays(np.asarray(responses, float), self._check(stimuli))
        return self._log_density(responses, stimuli, Frame())

    def _log_density(self, responses: np.ndarray, stimuli: np.ndarray, frame: Frame) -> np.ndarray:
        given, relative, stimuli = (
            ~np.isnan(responses),
            frame.inside(responses),
            frame.inside(stimuli),
        )
        log_p, lapses = np.full(given.shape, np.nan), self.lapses()
        for reach in (REACH, FAR_REACH):
            grid = self._grid(stimuli, reach)
            rows = log_densities(stimuli[given], relative[given], grid, *self.noises)
            rows[0] -= frame.of(given).log_scale
            log_p[given] = with_lapses(rows, lapses.log_density(responses[given]), self.lapse)[0]
            given = log_p < FAR_LOG_P
            if not given.any():
                break
        return log_p

    def expected_reward(self, stimuli: ArrayLike, cost: Cost | None = None) -> np.ndarray:
        """Return the mean reward at each stimulus (Eq 19), paid by `cost` or the observer's own."""
        cost, flat = cost or self.cost or self.default_cost(), self._check(stimuli).reshape(-1, 1)
        if self.lapse and isinstance(cost, QuadraticCost) and not cost.truncate:
            raise UnsupportedError("lapses have no mean squared error: use a truncated cost")
        rewards = self._average(cost.expected, flat)
        if self.lapse:
            strays = self.lapses().quantile((np.arange(LAPSE_NODES) + 0.5) / LAPSE_NODES)
            lapsing = np.array([cost.reward(strays, stimulus).mean() for stimulus in flat])
            rewards += self.lapse * (lapsing - rewards)
        return rewards.reshape(np.shape(stimuli))

    def response_moments(self, stimuli: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and SD of the response to each stimulus, lapses aside."""
        flat = self._check(stimuli).reshape(-1, 1)
        mean = self._average(lambda estimate, sd, stimulus: estimate, flat)
        square = self._average(lambda estimate, sd, stimulus: estimate**2 + sd**2, flat)
        sd = np.sqrt(np.maximum(square - mean**2, 0))
        return mean.reshape(np.shape(stimuli)), sd.reshape(np.shape(stimuli))

    def mean_reward(self, task: Reproduction) -> float:
        """Return the expected reward a trial in a task, whatever this observer believes."""
        stimuli, weights = task.prior.quadrature(self.noises[0].size, relative=self.scalar)
        likely = weights > 1e-12
        return float(weights[likely] @ self.expected_reward(stimuli[likely], task.cost))

    def measurement_range(self, share: float = 0.99) -> tuple[float, float]:
        """Return the central range that holds this share of measurements, under the prior."""
        from scipy.special import ndtr

        noise = self.noises[0]
        stimuli, weights = self._known_prior().quadrature(noise.size, relative=self.scalar)
        likely = stimuli[weights > 1e-9]
        knots = np.linspace(*noise.span(likely.min(), likely.max(), reach=5), 1000)
        below = ndtr((knots[:, None] - stimuli) / noise.sd(stimuli)) @ weights
        low, high = np.interp([(1 - share) / 2, (1 + share) / 2], below, knots)
        return float(low), float(high)

    def stimuli(self, trials: Trials) -> np.ndarray:
        """Return the trials' stimuli, checked."""
        stimuli = trials.numbers("stimulus")
        if self.scalar:
            trials.require(stimuli > 0, "stimulus", "an interval above 0 ms")
            if self.prior and not 1 / 100 < stimuli.mean() / sum(self.prior.support) * 2 < 100:
                raise TrialsError(
                    f"column 'stimulus' averages {stimuli.mean():.3g} but the prior averages "
                    f"{self.prior.moments()[0]:.3g}: both should be in ms"
                )
        return stimuli

    def by_subject(self, trials: Trials) -> Iterator[tuple[slice, Self]]:
        """Yield rows, and this observer with its prior settled for them."""
        if self.prior is not None:
            yield slice(0, len(trials)), self
            return
        bounds = trials.bounds_of(["subject"])
        for rows in map(slice, bounds[:-1], bounds[1:]):
            yield rows, self.replace(prior=Empirical.of(self.stimuli(trials)[rows]))

    def decision_rule(self) -> Policy:
        """Return the policy as a function of any measurement noise, without the offset."""
        return Policy(self._known_prior(), self.cost, self.linear_outside)

    def lapses(self) -> Lapses:
        """Return the distribution of the responses that ignore the stimulus."""
        return Lapses.under(self._known_prior(), scalar=self.scalar)

    @classmethod
    def default_cost(cls) -> Any:
        """Return the cost of the paper's task."""
        return cls.task.model_fields["cost"].default

    def _grid(self, stimuli: np.ndarray, reach: float = REACH) -> Grid:
        span = stimuli.min(), stimuli.max()
        return measurement_grid(span, self.decision_rule(), *self.noises, self.offset, reach)

    def _average(self, value: Callable[..., np.ndarray], stimuli: np.ndarray) -> np.ndarray:
        """Average ``value(estimate, response SD, stimulus)`` over measurements, for a column."""
        grid, (measurement, production) = self._grid(stimuli), self.noises
        estimates, means = grid.estimates[0], []
        for batch in np.array_split(stimuli, 1 + len(stimuli) * len(estimates) // BATCH):
            chances = grid.widths * normal_density(grid.measurements, batch, measurement.sd(batch))
            values = value(estimates, production.sd(estimates), batch)
            means.append((chances * values).sum(axis=1) / chances.sum(axis=1))
        return np.concatenate(means)

    def _known_prior(self) -> Prior:
        if self.prior is None:
            raise ParameterError(f"{type(self).__name__}: without trials it needs a prior")
        return self.prior

    def _check(self, stimuli: ArrayLike) -> np.ndarray:
        stimuli = _finite("stimuli", stimuli)
        if self.scalar and stimuli.min() <= 0:
            raise ParameterError(f"stimuli should be intervals above 0 ms (got {stimuli.min()})")
        return stimuli


def _finite(name: str, values: ArrayLike) -> np.ndarray:
    values = np.array(values, dtype=float)
    if not values.size or not np.isfinite(values).all():
        raise ParameterError(f"{name} should be one or more finite numbers")
    return values
