"""Sweep a spiking circuit's two gains, and compare the best cell with the closed-form optimum."""

import numpy as np

import leakybayes as lb
from leakybayes import circuits, observers, tasks

gains = {"recurrent_gain": np.linspace(0.3, 0.7, 5), "input_gain": np.linspace(0.1, 0.3, 5)}
circuit = circuits.ExpCircuit(alpha=0.7, neurons=400)
result = lb.sweep(circuit, tasks.ChangePoint(alpha=0.7), gains, n_trials=200, repeats=2, seed=1)

errors = result.rmse_to_exact.mean("repeat").to_series()
recurrent, input_gain = errors.idxmin()
optimum = observers.EXP(alpha=0.7, gains="optimal").effective_gains
print(f"Best cell:   β = {recurrent:.3f}, κ = {input_gain:.3f}, RMSE to Bayes {errors.min():.4f}")
print(f"Closed form: β = {optimum.recurrent:.3f}, κ = {optimum.input:.3f}")

lb.plot(result).save("gain_sweep.svg")
