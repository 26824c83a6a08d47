"""Built-in metrics of models that reproduce an interval or a rotation."""

from leakybayes.validation.sweeps.runs import Metric, rms

METRICS = {
    "rmse": Metric(lambda run: rms(run["response"] - run["stimulus"]), "RMSE", best="least"),
}
