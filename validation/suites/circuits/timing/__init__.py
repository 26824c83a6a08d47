"""Timing circuits, or a user's own timing model, tested as a person would be."""

from dataclasses import replace

from leakybayes.circuits import EggerCircuit, PolicyCircuit, TimingCircuit
from leakybayes.validation.report import Section
from leakybayes.validation.suites.circuits.timing import activity, learning, people, scalar, switch
from leakybayes.validation.suites.circuits.timing.candidates import Candidate, does_timing
from leakybayes.validation.suites.contract import SuiteOptions

#: Rate units keep their means and variances at this step (ms), at a third of the cost.
RATE_STEP = 5.0


def part(options: SuiteOptions) -> list[Section]:
    if options.model is not None and not does_timing(options.model):
        return [_skipped("The model does not reproduce intervals.")]
    if options.engine == "brian2":
        return [_skipped("These checks take about 80,000 trials, which is hours in Brian2.")]
    return _built_in(options) if options.model is None else _own(options)


def _built_in(options: SuiteOptions) -> list[Section]:
    model = TimingCircuit(level="rate", dt=RATE_STEP)
    rate = Candidate("Rate circuit", model, options)
    spiking = Candidate("Spiking circuit", TimingCircuit(), options)
    single = PolicyCircuit(level="rate", dt=RATE_STEP, prior=rate.task.prior)
    rival = Candidate("Single-policy circuit", single, options)
    baseline = Candidate("Egger circuit", EggerCircuit(), options)
    models = [spiking.model, rate.model, rival.model, baseline.model]
    return [
        replace(activity.section(spiking), models=models),
        scalar.section([rate, spiking], baseline),
        learning.section([rate, spiking]),
        switch.section([replace(rate, name="Two-process circuit"), rival]),
        people.section(model, options),
    ]


def _own(options: SuiteOptions) -> list[Section]:
    assert options.model is not None
    own = Candidate(type(options.model).__name__, options.model, options)
    sections = [scalar.section([own]), learning.section([own]), switch.section([own])]
    if own.circuit:
        sections.insert(0, activity.section(own))
    if isinstance(own.model, TimingCircuit):
        sections.append(people.section(own.model, options))
    return sections


def _skipped(reason: str) -> Section:
    checks = (scalar.SLOPE, learning.REGRESSION, learning.LATE, switch.DEVIATES)
    return Section("Timing", checks=[check.skip(reason) for check in checks])
