"""The models to compare when the user names none."""

import numpy as np

from leakybayes import observers
from leakybayes.errors import TrialsError
from leakybayes.model import Model
from leakybayes.tasks.sequences.dirichlet import MAX_CATEGORIES
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.comparison.rivals import Entry
from leakybayes.validation.fitting.baselines import Line
from leakybayes.validation.fitting.responses import REPORTS
from leakybayes.validation.fitting.sequences import response_column


def usual_models(
    trials: TrialsLike, response: str | None = None, coding: str = "outcome"
) -> dict[str, Entry]:
    """Return the usual rivals for these trials: sequence learners, or observers of a magnitude.

    >>> import leakybayes as lb
    >>> list(usual_models(lb.tasks.ChangePoint().sample(100, seed=1), response="choice"))
    ['DBM', 'EXP', 'DeltaRule', 'FBM']
    """
    trials = Trials.of(trials)
    if "outcome" in trials and response != "response":
        return _learners(_uniform_prior(trials, coding), response_column(trials, response))
    if "stimulus" not in trials:
        raise TrialsError(
            "the trials need a column 'outcome' (a sequence) or 'stimulus' (an interval or a "
            f"rotation); they have {', '.join(map(str, trials.table.columns))}"
        )
    if trials.numbers("stimulus").min() <= 0:
        no_prior = (Line(slope=1, wp=0), {"free": ("offset", "sd", "lapse")})
        return {"RotationObserver": observers.RotationObserver(), "No prior": no_prior}
    return {
        "BLS": observers.BLS(),
        "No prior": (Line(slope=1, sd=0), {"free": ("offset", "wp", "lapse")}),
        "Line": Line(sd=0),
        "Line, constant noise": (Line(wp=0), {"free": ("slope", "offset", "sd", "lapse")}),
    }


def sized_to(model: Model, trials: TrialsLike, coding: str = "outcome") -> Model:
    """Give a sequence model whose prior was not set a uniform one over the trials' categories."""
    if not isinstance(model, observers.SequenceModel) or "prior" in model.model_fields_set:
        return model
    return model.replace(prior=_uniform_prior(Trials.of(trials), coding))


def _uniform_prior(trials: Trials, coding: str) -> tuple[int, ...]:
    return (1,) * (2 if coding == "repetition" else _count_categories(trials))


def _count_categories(trials: Trials) -> int:
    """Return the number of categories, which must be numbered from 0 with none left out."""
    labels = trials.table.attrs.get("categories")
    if labels:
        return max(len(labels), 2)
    counts = np.bincount(trials.categories("outcome", MAX_CATEGORIES), minlength=2)
    if counts.size > 2 and not counts.all():
        raise TrialsError(
            f"column 'outcome' goes up to {counts.size - 1} but never holds {counts.argmin()}: "
            "number the categories from 0, or list them in categories"
        )
    return counts.size


def _learners(prior: tuple[int, ...], column: str) -> dict[str, Entry]:
    models: dict[str, Entry] = {
        kind.__name__: kind(prior=prior)
        for kind in (observers.DBM, observers.EXP, observers.DeltaRule, observers.FBM)
    }
    # In choices and reaction times, the exponent or slope would undo any change of input gain.
    if column in REPORTS:
        gains = {"free": ("recurrent_gain", "input_gain")}
        models["EXP, free gains"] = (observers.EXP(prior=prior), gains)
    return models
