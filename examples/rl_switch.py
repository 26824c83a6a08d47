"""A tabular Q-learner meets a metamer: it leaves the optimal policy and is slow to come back."""

import leakybayes as lb
from leakybayes.validation.switch import Experiment, score_trials, time_course

agent = lb.observers.TabularQ()
design = lb.observers.design_metamer(lb.observers.BLS(wm=agent.wm, wp=agent.wp), shift=-150)

measurements = [500, 750, 1000]
print("Trained policy (ms):", agent.policy(measurements).round())
print("Ideal policy (ms):  ", design.observer.policy(measurements).round())

# Each subject is one repeat, and session 2 is the one that switches to the metamer.
schedule = design.schedule(sessions=2, switch_after=150, subjects=30)
trials = schedule.sample(400, seed=1).query("session == 2")

for name, model in {
    "Ideal observer": design.observer,
    "Tabular Q, no exploration": agent.replace(exploration=0),
    "Tabular Q, high exploration": agent.replace(exploration_decay=0.005),
}.items():
    run = lb.simulate(model, trials, seed=1)
    scores = score_trials(Experiment(run, schedule, design.observer))
    print(f"\n{name}: change in log p(optimal), by trials from the switch")
    print(time_course(scores, "log_p_excess", edges=(0, 25, 100, 250)).round(2))
