"""A spiking circuit learns the prior of Ready-Set-Go, and is then fitted as a person would be."""

import leakybayes as lb
from leakybayes import circuits, observers, tasks

task = tasks.ReadySetGo()
circuit = circuits.TimingCircuit(wm=0.16, wp=0.1, dt=2)
run = lb.simulate(circuit, task.sample(800, seed=1), seed=1)

ideal = observers.BLS(prior=task.prior, wm=0.16)
error = run.estimate - ideal.policy(run.measurement.values)
for first, stop in ((0, 10), (100, 200), (500, 800)):
    rms = float((error[first:stop] ** 2).mean() ** 0.5)
    print(f"Trials {first} to {stop}: {rms:.0f} ms from the ideal policy")

fitted = lb.fit(ideal, run)
print(f"Fitted as a person: wm = {fitted.wm.item():.3f}, wp = {fitted.wp.item():.3f}")

recorded = lb.simulate(circuit, task.sample(4, seed=2), seed=1, record=["spikes", "ramp"])
lb.plot(recorded).save("timing_circuit.png")
