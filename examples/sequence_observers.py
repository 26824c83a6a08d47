"""How close does each cheap learner come to exact Bayes, as change becomes rarer?"""

import numpy as np
import pandas as pd

import leakybayes as lb
from leakybayes.observers import DBM, EXP, FBM, AdaptiveEXP, DeltaRule

errors = {}
for alpha in (0.5, 0.7, 0.9, 0.99):
    trials = lb.tasks.ChangePoint(alpha=alpha).sample(100_000, seed=1)
    exact = lb.simulate(DBM(alpha=alpha), trials).prediction
    learners = {
        "EXP, paper's gains": EXP(alpha=alpha),
        "EXP, optimal gains": EXP(alpha=alpha, gains="optimal"),
        "EXP that learns alpha": AdaptiveEXP(alpha=0.5, gains="optimal", learning_rate=0.003),
        "Delta rule, rate 0.1": DeltaRule(rate=0.1),
        "FBM": FBM(),
    }
    errors[alpha] = {
        name: float(np.sqrt(((lb.simulate(learner, trials).prediction - exact) ** 2).mean()))
        for name, learner in learners.items()
    }

print("RMSE to exact Bayes")
print(pd.DataFrame(errors).rename_axis(columns="alpha").round(4))
