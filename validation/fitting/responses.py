"""The columns that a fit can explain, and the response model of each."""

import numpy as np

from leakybayes.errors import ParameterError, TrialsError
from leakybayes.observers.sequences.choice import Choice, UpdatedChoice
from leakybayes.observers.sequences.reaction_time import ReactionTime
from leakybayes.observers.sequences.report import ProbabilityReport, UpdatedReport
from leakybayes.observers.sequences.responses import ResponseModel
from leakybayes.parameters import unknown_name
from leakybayes.trials import Trials

RESPONSE_MODELS: dict[str, type[ResponseModel]] = {
    kind.column: kind
    for kind in (Choice, UpdatedChoice, ProbabilityReport, UpdatedReport, ReactionTime)
}
#: The column of a reproduced interval or rotation, whose observer is its own response model.
MAGNITUDE = "response"


def response_model(trials: Trials, asked: str | None) -> type[ResponseModel]:
    """Return the response model of the column asked for, or else of the only candidate."""
    if asked is not None:
        if asked not in RESPONSE_MODELS:
            raise ParameterError(unknown_name("response", asked, RESPONSE_MODELS))
        return RESPONSE_MODELS[asked]
    found = [column for column in RESPONSE_MODELS if column in trials]
    if len(found) > 1:
        raise ParameterError(
            f"the trials hold {' and '.join(found)}: say which is the response to fit"
        )
    if not found:
        raise TrialsError(
            f"the trials need one of the columns {', '.join(RESPONSE_MODELS)}; "
            f"they have {', '.join(map(str, trials.table.columns))}"
        )
    return RESPONSE_MODELS[found[0]]


def find_column(trials: Trials, name: str, argument: str) -> str:
    """Return the column that a user names; the reader may have renamed it, or set it aside."""
    roles = (
        role for role, given in trials.table.attrs.get("headings", {}).items() if given == name
    )
    for column in (name, f"input_{name}", *roles):
        if column in trials:
            return column
    known = map(str, trials.table.columns)
    raise ParameterError(f"{argument}: {unknown_name('column', name, known)}")


def covariate(trials: Trials, name: str, response: str) -> np.ndarray:
    """Return a covariate, which only the trials with a response need to have."""
    column = find_column(trials, name, "covariates")
    if column == response:
        raise ParameterError(f"covariates: {name!r} is the response, and cannot explain itself")
    values = trials.numbers(column, missing_ok=True)
    missed = np.isnan(trials.numbers(response, missing_ok=True))
    trials.require(~np.isnan(values) | missed, column, "a number (fill it in, or skip the trial)")
    return np.nan_to_num(values)
