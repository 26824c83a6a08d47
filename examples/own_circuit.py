"""The EXP circuit with an adaptation current in its cells: run, swept and validated."""

import leakybayes as lb
from leakybayes import circuits, tasks


class AdaptingCircuit(circuits.ExpCircuit):
    adaptation: float = lb.parameter(0.1, "Rise of the adaptation current at a spike", ge=0)

    @property
    def neuron(self) -> circuits.Neuron:
        return circuits.Neuron(
            """
            dv/dt = (current - a - v) / (20*ms) + noise * xi / sqrt(10*ms) : 1 (unless refractory)
            da/dt = -a / (30*ms) : 1
            """,
            reset="v = 0; a += adaptation",
            values={"noise": self.noise, "adaptation": self.adaptation},
            single_precision=self.noise > 0,  # Far finer than noise, and twice as fast in sweeps.
        )


if __name__ == "__main__":
    circuit = AdaptingCircuit(alpha=0.7)
    trials = tasks.ChangePoint(alpha=0.7).sample(100, seed=1)
    for engine in ("fast", "brian2"):
        run = lb.simulate(circuit, trials[:2], seed=1, engine=engine)
        print(engine, run.updated_prediction.sel(category=1).values.round(2))

    grid = lb.sweep(circuit, trials, {"adaptation": [0, 0.1, 0.2]}, seed=1)
    print(grid.rmse_to_exact.mean("repeat").to_series())
    print("Validation passed:", lb.validate(circuit, output="report", quick=True).passed)
