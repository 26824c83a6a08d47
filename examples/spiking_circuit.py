"""A spiking circuit that is closer to exact Bayes than the formula it was built from."""

import leakybayes as lb
from leakybayes import circuits, observers, tasks

trials = tasks.ChangePoint(alpha=0.9, spacing=(500, 3000)).sample(300, seed=1)
exact = lb.simulate(observers.DBM(alpha=0.9), trials)

models = {
    "The paper's EXP": observers.EXP(alpha=0.9),
    "800 spiking cells, optimal gains": circuits.ExpCircuit(alpha=0.9, gains="optimal"),
}
for name, model in models.items():
    run = lb.simulate(model, trials, seed=1)
    rmse = float(((run.prediction - exact.prediction) ** 2).mean() ** 0.5)
    print(f"{name}: RMSE to exact Bayes {rmse:.3f}")

recorded = lb.simulate(circuits.ExpCircuit(alpha=0.9), trials[:15], seed=1, record="spikes")
lb.plot(recorded).save("spiking_circuit.png")
