"""Measures of models that reproduce an interval or a rotation. Only `missed` counts misses."""

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.observers.timing import MagnitudeObserver
from leakybayes.tasks.timing import QuadraticCost, Reproduction, Rotation, payoffs
from leakybayes.validation.measures.measure import RESPONSE_UNIT, measure, rms
from leakybayes.validation.measures.run import Run


def ideal_observer(run: Run) -> MagnitudeObserver | None:
    """Return the observer that a run is judged against.

    Where no task drew the trials, it takes each subject's stimuli as its prior, and their
    `cost_shift`, provided that this is constant.
    """
    ideal = run.ideal
    if not isinstance(ideal, MagnitudeObserver):
        return None
    if run.exact is not None or isinstance(run.task, Reproduction):
        return ideal
    shifts = run.share("shifts", lambda: np.unique(_shifts(run)))
    if len(shifts) > 1 or "cost_function" in run.trials:
        return None
    return ideal.replace(cost=QuadraticCost(shift=shifts[0])) if shifts[0] else ideal


def response_unit(run: Run) -> str:
    if isinstance(run.ideal, MagnitudeObserver):
        return run.ideal.unit
    return "degrees" if isinstance(run.task, Rotation) else "ms"


def ideal_estimates(run: Run) -> np.ndarray:
    """Return the ideal observer's estimate for each of the model's own measurements."""
    measured, estimates = run["measurement"], np.full(len(run.trials), np.nan)
    for rows, observer in _required_ideal(run).by_subject(run.trials):
        if (made := np.isfinite(measured[rows])).any():
            estimates[rows][made] = observer.policy(measured[rows][made])
    return estimates


def _has_ideal(run: Run) -> bool:
    return ideal_observer(run) is not None


@measure(
    "RMSE to the ideal policy",
    unit=RESPONSE_UNIT,
    best="least",
    applies=_has_ideal,
    truth=ideal_observer,
)
def rmse_to_exact(run: Run) -> float:
    return rms(_answered(run["estimate"] - ideal_estimates(run)))


@measure("Efficiency", best="greatest", applies=_has_ideal)
def efficiency(run: Run) -> float:
    """The mean squared error of the ideal observer's responses, over that of the model's.

    So that luck cancels, the observer is given the model's measurements, if it reports them, and
    its production errors, centred and scaled to the observer's own noise.
    """
    observer = _required_ideal(run)
    ideal = run.beside(observer)
    responses = ideal["response"]
    reported = {"measurement", "estimate"} <= run.output.arrays.keys()
    if reported and not np.array_equal(run["measurement"], ideal["measurement"]):
        sd, estimates = observer.noises[1].sd, ideal_estimates(run)
        with np.errstate(all="ignore"):
            luck = np.ma.masked_invalid((run["response"] - run["estimate"]) / sd(run["estimate"]))
            luck = ((luck - luck.mean()) / luck.std()).filled(0)
        responses = np.where(np.isnan(run["response"]), np.nan, estimates + luck * sd(estimates))
    return np.square(rms(_errors(run, responses)) / np.float64(rms(_errors(run))))


@measure("RMSE of responses", unit=RESPONSE_UNIT, best="least")
def response_rmse(run: Run) -> float:
    return rms(_errors(run))


@measure("Mean error", unit=RESPONSE_UNIT)
def bias(run: Run) -> float:
    return _errors(run).mean()


@measure("Slope of response on stimulus")
def slope(run: Run) -> float:
    return _regression(run)[0]


@measure("SD of responses", unit=RESPONSE_UNIT)
def variability(run: Run) -> float:
    return _regression(run)[1]


@measure("Mean reward", best="greatest", applies=lambda run: "cost_shift" in run.trials)
def reward(run: Run) -> float:
    if isinstance(run.task, Reproduction):
        earned = run.task.cost.reward(run["response"], run.trials.numbers("stimulus"))
        return np.nan_to_num(earned).mean()
    if "reward" in run.output.arrays:
        return run["reward"].mean()
    return payoffs(run.trials).reward(run["response"]).mean()


@measure("Fraction missed")
def missed(run: Run) -> float:
    return np.isnan(run["response"]).mean()


def _required_ideal(run: Run) -> MagnitudeObserver:
    observer = ideal_observer(run)
    if observer is None:
        raise ParameterError("no one observer is ideal here: give exact=BLS(...)")
    return observer


def _shifts(run: Run) -> np.ndarray:
    return run.trials.numbers("cost_shift") if "cost_shift" in run.trials else np.zeros(1)


def _answered(values: np.ndarray) -> np.ndarray:
    kept = values[~np.isnan(values)]
    return kept if kept.size else values


def _errors(run: Run, responses: np.ndarray | None = None) -> np.ndarray:
    responses = run["response"] if responses is None else responses
    return _answered(responses - run.trials.numbers("stimulus") - _shifts(run))


def _regression(run: Run) -> tuple[float, float]:
    """Return the slope of the least-squares line, and the SD about it."""
    answered = ~np.isnan(run["response"])
    if not answered.any():
        return np.nan, np.nan
    x, y = run.trials.numbers("stimulus")[answered], run["response"][answered]
    if np.ptp(x) == 0:
        return np.nan, float(y.std())
    x, y = x - x.mean(), y - y.mean()
    rise = x @ y / (x @ x)
    return rise, rms(y - rise * x)


#: In the order of a sweep's variables.
MEASURES = {
    "rmse_to_exact": rmse_to_exact,
    "efficiency": efficiency,
    "rmse": response_rmse,
    "bias": bias,
    "slope": slope,
    "variability": variability,
    "reward": reward,
    "missed": missed,
}
