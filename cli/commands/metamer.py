"""`leakybayes metamer`."""

from pathlib import Path
from typing import Annotated

import typer

from leakybayes.cli import options
from leakybayes.errors import FileFormatError


def command(
    observer: Annotated[
        str,
        typer.Argument(
            metavar="OBSERVER",
            help='The person\'s noise: "BLS(wm=0.16, wp=0.1)" or "RotationObserver(sigma_m=8)". '
            "Its prior and cost are the original pair; left out, they are the paper's.",
        ),
    ],
    shift: Annotated[
        float,
        typer.Option(
            help="The metamer's reward peaks at response - stimulus = this (ms or degrees)."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The trial list, NAME.csv; NAME.design.json goes beside it."
        ),
    ] = None,
    changes: options.SetOption = None,
    sessions: Annotated[int, typer.Option(help="Sessions; the first has no switch.")] = 5,
    n_trials: Annotated[
        int, typer.Option("--n-trials", "-n", help="Trials in each session.")
    ] = 760,
    switch_after: Annotated[int, typer.Option(help="Trials before the switch.")] = 170,
    tolerance: Annotated[
        float | None,
        typer.Option(help="Greatest gap between the policies. Default: 1/300 of the prior's SD."),
    ] = None,
    seed: options.SeedOption = None,
) -> None:
    """Design a prior and cost with the original's optimal policy, and a trial list."""
    import json

    from leakybayes.catalog import to_plain
    from leakybayes.cli.specs import parse_model
    from leakybayes.errors import ParameterError
    from leakybayes.files import write_csv, write_text
    from leakybayes.observers.metamers import design_metamer
    from leakybayes.observers.timing import MagnitudeObserver
    from leakybayes.provenance import versions

    if output is not None and (output.suffix.lower() != ".csv" or output.is_dir()):
        raise FileFormatError(
            f"cannot write a trial list to {output}: name a file that ends in .csv"
        )
    options.check_place(output)
    person = parse_model(observer, changes)
    if not isinstance(person, MagnitudeObserver):
        raise ParameterError(f"OBSERVER should be a BLS or a RotationObserver, not {observer}")
    design = design_metamer(person, shift, tolerance=tolerance)
    schedule = design.schedule(sessions=sessions, switch_after=switch_after)
    trials = schedule.sample(n_trials, seed=seed)

    unit, (low, high) = person.unit, design.measurements
    for name, task in (("Original", design.original), ("Metamer", design.metamer)):
        mean, sd = task.prior.moments()
        typer.echo(
            f"{name}: prior mean {mean:.1f}, SD {sd:.1f}, cost shift {task.cost.shift:g} {unit}"
        )
    typer.echo(f"k = {design.k:.4f} matches the expected reward")
    typer.echo(
        f"Policy error: {design.policy_error:.3f} {unit}, for measurements of {low:.0f} to "
        f"{high:.0f}"
    )
    if output is not None:
        record = {
            "design": design,
            "schedule": schedule,
            "n_trials": n_trials,
            "seed": trials.attrs["seed"],
            "versions": versions(),
        }
        trials.insert(1, "trial", trials.groupby("session").cumcount() + 1)
        design_file = output.with_suffix(".design.json")
        write_csv(trials, output)
        write_text(json.dumps(to_plain(record), indent=1), design_file)
        typer.echo(
            f"Saved {output} ({len(trials):,} trials, seed {record['seed']}) and {design_file}"
        )
