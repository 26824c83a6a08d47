"""Fit four learners to simulated participants, and ask whether the design can tell them apart."""

import leakybayes as lb
from leakybayes import observers, tasks
from leakybayes.validation.fitting import simulate_responses

prior = (1, 1, 1)
models = [
    observers.DBM(alpha=0.75, prior=prior),
    observers.EXP(alpha=0.75, prior=prior),
    observers.DeltaRule(rate=0.2, prior=prior),
    observers.FBM(prior=prior),
]
trials = tasks.VisualSearch(subjects=11).sample(540, seed=1)
people = simulate_responses(models[0], trials, response="choice", exponent=3, seed=1)

fits = lb.fit(models[0], people)
print(fits[["alpha", "alpha_low", "alpha_high", "exponent"]].to_dataframe().round(2))

comparison = lb.compare(models, people)
print(comparison.held_out_log_likelihood.sum("subject").to_series().round(1))
print(comparison.protected_exceedance.to_series().round(3))

recovery = lb.recover(models, people, repeats=2, seed=1)
print(recovery.confusion.to_pandas().round(2))
lb.plot(comparison, "comparison.svg")
