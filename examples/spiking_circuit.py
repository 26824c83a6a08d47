"""A spiking circuit, closer to exact Bayes than the paper's formula: the README's picture."""

import leakybayes as lb
from leakybayes import circuits, observers, tasks

trials = tasks.ChangePoint(alpha=0.8, spacing=(600, 1600)).sample(300, seed=1)
circuit = circuits.ExpCircuit(alpha=0.8, gains="optimal", neurons=800)

spiking = lb.simulate(circuit, trials, seed=1, record="spikes")
formula = lb.simulate(observers.EXP(alpha=0.8), trials)
exact = lb.simulate(observers.DBM(alpha=0.8), trials)

for name, run in {"The paper's formula": formula, "800 spiking cells": spiking}.items():
    rmse = float(((run.prediction - exact.prediction) ** 2).mean() ** 0.5)
    print(f"{name}: RMSE to exact Bayes {rmse:.3f}")

lb.plot(spiking, "spiking-circuit.png", trials=(0, 25))
