"""A spiking circuit learns how volatile its world is, and notices when that changes."""

import matplotlib.pyplot as plt

import leakybayes as lb
from leakybayes import circuits, observers, tasks

STRETCH = 2000

task = tasks.ChangingVolatility(alphas=(0.3, 0.9), stretch=STRETCH, spacing=(250, 500))
trials = task.sample(3 * STRETCH, seed=1)
learner = {"alpha": 0.5, "gains": "optimal", "learning_rate": 0.05}
circuit = lb.simulate(circuits.AdaptiveCircuit(**learner), trials, seed=1)
rule = lb.simulate(observers.AdaptiveEXP(**learner), trials)

for end in range(STRETCH, len(trials) + 1, STRETCH):
    late = slice(end - STRETCH // 2, end)
    print(
        f"True α {trials.alpha_true[end - 1]}: "
        f"circuit {circuit.alpha[late].mean():.3f}, its rule {rule.alpha[late].mean():.3f}"
    )
print(f"Mean firing rate: {circuit.mean_rate:.0f} Hz")

circuit.alpha_true.plot(label="True", color="grey", linestyle="--")
circuit.alpha.plot(label="Learnt by 800 spiking cells")
plt.ylabel("α")
plt.legend(loc="lower center")
plt.savefig("adaptive_circuit.png")
