"""The suite's three sections: trained policies, the switch, and variability."""

import functools
from collections.abc import Mapping, Sequence

import pandas as pd

from leakybayes.observers.agents import DDPG, DQN
from leakybayes.parallel import run_jobs
from leakybayes.validation.report import Check, Figure, Section, Table
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.suites.rl import claims, figures, runs, tables
from leakybayes.validation.suites.rl.runs import AgentRun, Panels

RIVALS = "People and the circuit"

#: Each agent's run, or the reason why there is none.
Results = Mapping[str, AgentRun | str]


def part(options: SuiteOptions) -> list[Section]:
    """Run every learner once, for all three sections."""
    file, everyone = (None, None) if options.data is None else runs.score_people(options.data)
    agents = runs.paper_agents(options.quick)
    work = functools.partial(runs.run_agent, options.seed, options.quick)
    finished = dict(run_jobs(work, agents, workers=options.workers))
    results = {type(agent).__name__: finished[k] for k, agent in enumerate(agents)}
    circuit, circuit_scores = runs.run_circuit(options.seed, options.engine)

    people = None if everyone is None else runs.to_metamer(everyone)
    rivals = ({} if people is None else {"People": people}) | {"Timing circuit": circuit_scores}
    panels = {"The circuit" if people is None else RIVALS: rivals}
    panels |= {run.name: run.scores for run in _ran(results)}
    return [
        _training(results, options),
        Section(
            "After the switch",
            blocks=_switch_blocks(panels, everyone, options.quick),
            checks=_switch_checks(results, people),
            models=[circuit],
            data=[] if file is None else [file],
        ),
        _variability(panels),
    ]


def _ran(results: Results) -> list[AgentRun]:
    return [run for run in results.values() if isinstance(run, AgentRun)]


def _judge(check: Check, run: AgentRun, value: float) -> Check:
    """Score a check, unless the agent had less than the paper's training."""
    if run.agent == type(run.agent)():
        return check.score(value)
    return check.skip(f"After shortened training it gave {value:.3g} {check.unit}.")


def _training(results: Results, options: SuiteOptions) -> Section:
    checks = claims.size_checks(DQN(), DDPG())
    for name, run in results.items():
        check = claims.near_ideal(name)
        checks.append(check.skip(run) if isinstance(run, str) else _judge(check, run, run.distance))
    trained = ", ".join(f"{run.name} for {run.agent.training_trials:,}" for run in _ran(results))
    figure = Figure(
        "figure-s5b",
        figures.policies(_ran(results), runs.ideal_observer(options.seed)),
        "Figure S5b. Greedy policy and action values after training. Dotted lines bound the "
        "central 95% of the original task's measurements. Cells of the table that were never "
        "tried keep their initial value of 100.",
    )
    text = f"Each agent was trained once on the original task: {trained} trials."
    models = [run.agent for run in _ran(results)]
    return Section("Trained policies", blocks=[text, figure], checks=checks, models=models)


def _switch_checks(results: Results, people: pd.DataFrame | None) -> list[Check]:
    checks = []
    for name, run in results.items():
        leaves, slower = claims.leaves(name), claims.slower(name)
        if isinstance(run, str):
            checks += [leaves.skip(run), slower.skip(run)]
            continue
        learning = [scores for setting, scores in run.scores.items() if setting != runs.FROZEN]
        checks.append(_judge(leaves, run, claims.weakest_dip(learning)))
        if people is None:
            checks.append(slower.skip("No human data was given."))
        else:
            checks.append(_judge(slower, run, claims.weakest_lag(learning, people)))
    return checks


def _switch_blocks(
    panels: Panels, everyone: pd.DataFrame | None, quick: bool
) -> Sequence[str | Figure | Table]:
    both_ways = {} if everyone is None else {"People": {"Both directions": everyone}}
    repeats = f" ({runs.QUICK_REPEATS} for DQN and DDPG)" if quick else ""
    return [
        f"Every model does the same {runs.REPEATS} sessions{repeats}: {runs.BEFORE} original "
        f"trials, then {runs.AFTER} of the metamer with a cost shift of {-runs.SHIFT:g} ms. Agents "
        "are told when the switch comes; the circuit and people are not. People's sessions are "
        "those that switch in the same direction. Lines are running means over 25 trials, from "
        "the mean before the switch, with standard errors over sessions.",
        "Longer intervals lower log p(optimal) even for an ideal observer, so that step is "
        f"subtracted. “{runs.FROZEN}” is a control that keeps its trained policy: what it loses "
        "comes from measurements that training seldom reached.",
        Figure(
            "figure-s5c",
            figures.time_courses(panels, "log_p_excess", "Change in log p(optimal)"),
            "Figure S5c. Log density of the responses under the optimal policy. Scales differ.",
        ),
        Table(
            tables.time_bins({**both_ways, **panels}),
            "Change in log p(optimal), by trials from the switch: mean ± standard error.",
        ),
        Table(
            tables.findings(dict(list(panels.items())[1:]), everyone),
            "The paper's finding, setting by setting, in standard errors: −2 or less bears it out. "
            f"Early is trials 0–{claims.EARLY[1]}, and late {claims.LATE[0]}–{claims.LATE[1]}.",
            name="findings",
        ),
        Figure(
            "figure-s5d",
            figures.time_courses(panels, "deviation", "Bias (ms)"),
            "Figure S5d. Response minus the ideal observer's mean response. Scales differ.",
        ),
    ]


def _variability(panels: Panels) -> Section:
    shown = dict(list(panels.items())[:2])  # The rivals, and the first agent: the table.
    _, tabular = shown.values()
    figure = Figure(
        "figure-s3c",
        figures.time_courses(shown, "scatter", "Change in variance"),
        "Figure S3c. Squared distance of responses from the ideal observer's mean, over that "
        "observer's variance. A change of 1 doubles it.",
    )
    added = claims.added_scatter(tabular["High exploration"], tabular["No exploration"])
    return Section("Variability", blocks=[figure], checks=[claims.SCATTERS.score(added)])
