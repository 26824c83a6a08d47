"""The models to compare when the user names none."""

from leakybayes import observers
from leakybayes.errors import TrialsError
from leakybayes.model import Model
from leakybayes.observers.sequences.responses import ResponseModel
from leakybayes.tasks.reading import count_categories
from leakybayes.trials import Trials, TrialsLike
from leakybayes.validation.comparison.rivals import Entry
from leakybayes.validation.fitting.baselines import Line
from leakybayes.validation.fitting.responses import MAGNITUDE, RESPONSE_MODELS, response_model


def usual_models(
    trials: TrialsLike, response: str | None = None, coding: str = "outcome"
) -> dict[str, Entry]:
    """Return the usual rivals for these trials: sequence learners, or observers of a magnitude.

    >>> import leakybayes as lb
    >>> list(usual_models(lb.tasks.ChangePoint().sample(100, seed=1), response="choice"))
    ['DBM', 'EXP', 'DeltaRule', 'FBM']
    """
    trials = Trials.of(trials)
    only_magnitudes = MAGNITUDE in trials and not any(name in trials for name in RESPONSE_MODELS)
    reproduced = response == MAGNITUDE or (
        only_magnitudes and "stimulus" in trials and not response
    )
    if "outcome" in trials and not reproduced:
        return _learners(_uniform_prior(trials, coding), response_model(trials, response))
    if "stimulus" not in trials:
        raise TrialsError(
            "the trials need a column 'outcome' (a sequence) or 'stimulus' (an interval or a "
            f"rotation); they have {', '.join(map(str, trials.table.columns))}"
        )
    if trials.numbers("stimulus").min() <= 0:
        no_prior = (Line(slope=1, wp=0), {"free": ("offset", "sd", "lapse")})
        return {
            "RotationObserver": observers.RotationObserver(),
            "TrackingRotationObserver": observers.TrackingRotationObserver(),
            "No prior": no_prior,
        }
    return {
        "BLS": observers.BLS(),
        "TrackingBLS": observers.TrackingBLS(),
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
    return (1,) * (2 if coding == "repetition" else count_categories(trials.table))


def _learners(prior: tuple[int, ...], response: type[ResponseModel]) -> dict[str, Entry]:
    models: dict[str, Entry] = {
        kind.__name__: kind(prior=prior)
        for kind in (observers.DBM, observers.EXP, observers.DeltaRule, observers.FBM)
    }
    if response.gain is None:  # Otherwise it would undo any change of input gain.
        gains = {"free": ("recurrent_gain", "input_gain")}
        models["EXP, free gains"] = (observers.EXP(prior=prior), gains)
    return models
