"""Plan a prior-cost metamer experiment, and see whether it would expose a relearner."""

import leakybayes as lb
from leakybayes.observers import BLS, design_metamer
from leakybayes.tasks import ReadySetGo
from leakybayes.validation import switch

# A first session, from a simulated participant, gives their noise.
task = ReadySetGo()
first = lb.simulate(BLS(task.prior, wm=0.15, wp=0.08), task.sample(800, seed=1), seed=1)
fits = lb.fit(BLS(task.prior), first)
person = BLS(task.prior, wm=fits.wm.item(), wp=fits.wp.item())

design = design_metamer(person, shift=-150)
mean, sd = design.metamer.prior.moments()
print(f"Fitted wm = {person.wm:.3f}, wp = {person.wp:.3f}")
print(f"Metamer prior {mean:.0f} ± {sd:.0f} ms, k = {design.k:.2f}")
print(f"The two optimal policies differ by {design.policy_error:.2f} ms at most")

# One participant keeps the policy. The other relearns the prior faster than the cost.
schedule = design.schedule()
fixed = switch.Experiment(lb.simulate(person, schedule.sample(seed=2), seed=2), schedule)
relearner = switch.Experiment(switch.relearning_responses(fixed, 15, 100, seed=3), schedule)
for name, experiment in (("Fixed policy", fixed), ("Relearner", relearner)):
    course = switch.time_course(switch.score_trials(experiment), "deviation")
    print(f"\n{name}: deviation from the ideal response (ms), by trials from the switch")
    print(course.round(1).to_string(index=False))
