"""Which parameters of a sequence model can be fitted, and over what range."""

from collections.abc import Mapping, Sequence

from leakybayes.errors import ParameterError
from leakybayes.observers.sequences.base import SequenceModel
from leakybayes.validation.fitting.free import Free, choose
from leakybayes.validation.fitting.ranges import offered_fields

_NEAR_ONE = (0.1, 0.3, 0.5, 0.7, 0.82, 0.9, 0.95, 0.98, 0.993, 0.998, 1.0)
_NEAR_ZERO = (0.0005, 0.002, 0.007, 0.02, 0.05, 0.1, 0.18, 0.3, 0.5, 0.7, 0.9)
_GAINS = ("recurrent_gain", "input_gain")

_FIELDS = (
    Free("alpha", 0.0, 1.0, _NEAR_ONE, "logit"),
    Free("rate", 0.0, 1.0, _NEAR_ZERO, "logit"),
    Free("recurrent_gain", 0.0, 0.999999, (0.1, 0.5, 0.75, 0.9, 0.97, 0.995), "logit"),
    Free("input_gain", 0.0, 1.0, (0.003, 0.015, 0.05, 0.12, 0.25, 0.5), "logit"),
    Free("learning_rate", 0.0, 1.0, (0.0, 0.01, 0.05, 0.2, 0.7), "logit"),
)
_PRIOR_STRENGTH = Free("prior_strength", 0.01, 1000.0, (0.3, 2.0, 12.0), "log")
_PRIOR_MEAN = Free("prior_mean", 0.001, 0.999, (0.3, 0.5, 0.7), "logit")


def free_parameters(model: SequenceModel, names: Sequence[str] | None) -> tuple[Free, ...]:
    """Return the named parameters, or by default those that set how fast the model learns."""
    fields = type(model).model_fields
    outright = [gain for gain in _GAINS if getattr(model, gain, None) is not None]
    if names is None:
        usual = _GAINS if len(outright) == 2 else ("alpha", "rate", "learning_rate")
        names = [name for name in usual if name in fields]
    if "alpha" in names and set(_GAINS) <= {*names, *outright}:
        raise ParameterError("free: alpha has no effect when both gains are given or free")
    offered = offered_fields(model, _FIELDS, names)
    offered += [_PRIOR_STRENGTH, _PRIOR_MEAN] if len(model.prior) == 2 else [_PRIOR_STRENGTH]
    return choose(offered, names, type(model).__name__)


def with_values(model: SequenceModel, values: Mapping[str, float]) -> SequenceModel:
    """Return the model at these values.

    `prior_strength` is the sum of the pseudo-counts, and `prior_mean` the share of category 1.
    """
    changes: dict[str, object] = {
        name: value
        for name, value in values.items()
        if name not in ("prior_strength", "prior_mean")
    }
    if len(changes) < len(values):
        share = values.get("prior_mean")
        shares = model.prior_mean if share is None else (1 - share, share)
        strength = values.get("prior_strength", sum(model.prior))
        changes["prior"] = tuple(float(strength * part) for part in shares)
    return model.replace(**changes)
