"""Find out which checks a mistuned circuit fails; then draw, repeat and export a spiking run."""

import leakybayes as lb
from leakybayes import circuits, tasks

mistuned = circuits.ExpCircuit(level="rate", mistuning=-0.01)
report = lb.validate(mistuned, output="report", quick=True)
print(report.verdict)
for check in report.checks:
    if check.status == "fail":
        print(f"  {check.name}: {check.value:.3g}")

trials = tasks.ChangePoint().sample(20, seed=1)
lb.save(lb.simulate(circuits.ExpCircuit(), trials, record="spikes"), "run.nc")
lb.plot("run.nc", "run.svg")
print("The rerun is identical:", lb.rerun("run.nc").identical(lb.load("run.nc")))
lb.to_nwb(lb.load("run.nc"), "run.nwb")
