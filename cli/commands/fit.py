"""`leakybayes fit`."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakybayes.cli import options
from leakybayes.cli.printing import finish
from leakybayes.cli.sources import Reading
from leakybayes.errors import LeakyBayesError, ParameterError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

MAX_PRINTED = 30


@options.grouped_options
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files, folders or patterns of trials.")
    ],
    reading: Reading,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="MODEL",
            help='Such as DBM, "EXP(gains=optimal)" or, with options of its own, '
            '"DBM --coding repetition". Repeatable. [default: the usual rivals]',
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A folder for the report, or a .csv or .nc for the fits alone."
        ),
    ] = None,
    free: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The parameters to fit in each --model.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help='Columns to fit apart; "" pools. [default: subject]'),
    ] = None,
    response: Annotated[
        str | None,
        typer.Option(help="The column to explain, such as choice, if there are several."),
    ] = None,
    coding: Annotated[
        str, typer.Option(metavar="outcome|repetition", help="What a sequence model learns.")
    ] = "outcome",
    fixed: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Hold a parameter, as in lapse=0. Repeatable."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=COLUMN", help="Fit it for each label, as in wm=cond. Repeatable."
        ),
    ] = None,
    covariates: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Columns that add to the response.")
    ] = None,
    skip: Annotated[
        str | None,
        typer.Option(metavar="CONDITION", help='Trials seen but not scored, as in "valid == 0".'),
    ] = None,
    hierarchical: Annotated[
        bool, typer.Option("--hierarchical", help="Fit a group distribution with the subjects.")
    ] = False,
    criterion: Annotated[
        str, typer.Option(metavar="bic|aic|cross_validation", help="What selects a model.")
    ] = "bic",
    folds: Annotated[int, typer.Option(min=0, help="Folds of cross-validation; 0 for none.")] = 6,
    repeats: Annotated[
        int | None,
        typer.Option(min=0, help="Studies simulated for the report's recovery. [default: 3 to 20]"),
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(help="Runs of a circuit behind each likelihood. [default: 4]")
    ] = None,
    store: Annotated[
        Path | None,
        typer.Option(
            help="Keep finished subjects here. [default: in the cache, until all are done]"
        ),
    ] = None,
    seed: options.SeedOption = None,
    engine: options.EngineOption = "fast",
    workers: options.WorkersOption = 1,
) -> None:
    """Fit models to people's trials, compare them, and write a report."""
    from leakybayes.cli.rivals import names, parse_rival, values
    from leakybayes.cli.specs import parse_pairs
    from leakybayes.validation import comparison, fitting
    from leakybayes.validation.comparison.defaults import sized_to

    is_report = output is not None and (output.is_dir() or not output.suffix[1:].isalpha())
    if output is not None and not is_report:
        if output.suffix.lower() not in (".csv", ".nc"):
            raise ParameterError(f"--output {output}: name a folder, or a .csv or .nc file")
        options.check_output(output, files)
    elif output is not None:
        options.check_place(output / "fits.csv", files)
    if not models and (free, simulations) != (None, None):
        raise ParameterError("--free and --simulations need a --model")
    own: dict[str, Any] = {"free": names(free), "simulations": simulations}
    parsed = {text: parse_rival(text) for text in models or ()}
    shared: dict[str, Any] = {"by": names(by), "response": response, "coding": coding, "skip": skip}
    shared |= {
        "fixed": values(fixed),
        "vary": parse_pairs(vary),
        "hierarchical": hierarchical,
    }
    shared |= {"covariates": names(covariates) or (), "seed": seed, "engine": engine}
    trials = reading.read(files)
    named: Any = {
        text: (sized_to(model, trials, given.get("coding", coding)), own | given)
        for text, (model, given) in parsed.items()
    }
    if by is None and "subject" not in trials:
        typer.echo(
            "There is no subject column, so the trials are fitted as one person's.", err=True
        )
    named = named or comparison.usual_models(trials, response, coding)
    comparing: dict[str, Any] = {"criterion": criterion, "folds": folds}

    request = [Path.cwd(), files, reading, models, own, shared, comparing, output]
    with _store_or_cache(store, request) as kept:
        shared |= {"store": kept, "workers": workers}
        if output is not None and is_report:
            from leakybayes.tasks.reading.files import find_files
            from leakybayes.validation.comparison.report import fit_report

            paths = list(find_files(files).values())
            comparing |= {"repeats": repeats, "files": paths}
            _print_comparison(fit_report(trials, output, named, **shared, **comparing))
            typer.echo(f"Wrote {output / 'index.html'}")
            return
        if len(named) > 1:
            result = comparison.compare(named, trials, **shared, **comparing)
            _print_comparison(result)
        else:
            ((model, given),) = named.values()
            both = {key: shared[key] | given.get(key, {}) for key in ("fixed", "vary")}
            result = fitting.fit(model, trials, **shared | given | both)
            _print_fit(result)
        finish(result, output)


@contextlib.contextmanager
def _store_or_cache(store: Path | None, request: Any) -> Iterator[Path]:
    """Yield the user's store, or a folder in the cache that lasts only if the work is cut short."""
    from leakybayes.files import cache_folder

    if store is not None:
        yield store
        return
    folder = cache_folder() / "fits" / hashlib.sha256(repr(request).encode()).hexdigest()[:32]
    try:
        yield folder
    except KeyboardInterrupt:
        typer.echo("The finished subjects are kept: the same command goes on from there.", err=True)
        raise
    except LeakyBayesError:
        if len([*folder.glob("*")]) <= 1:  # A refused request leaves only its seed.
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _number(value: float) -> str:
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.4g}"


def _print_table(table: "pd.DataFrame") -> None:
    if len(table):
        typer.echo(table.to_string(index=False, max_rows=MAX_PRINTED, float_format=_number))


def _print_fit(result: "xr.Dataset") -> None:
    from leakybayes.validation.comparison.findings import group_table

    hidden = ("aic", "bic", "n_lapses", "converged", "at_bound")
    own = result[[name for name, data in result.items() if data.ndim and name not in hidden]]
    _print_table(own.to_dataframe().query("status != 'no trials'").reset_index())
    _print_table(group_table(result))
    _print_unscored(result)


def _print_comparison(result: "xr.Dataset") -> None:
    from leakybayes.validation.comparison import findings

    typer.echo(findings.model_table(result).to_string(index=False, float_format=_number))
    groups = findings.group_table(result)
    _print_table(groups[groups["Model"] == result.attrs["best"]])
    _print_unscored(result.sel(model=result.attrs["best"]))
    typer.echo(result.attrs.get("finding") or findings.comparison_finding(result))


def _print_unscored(fits: "xr.Dataset") -> None:
    from leakybayes.validation.comparison.findings import lapse_finding

    if skipped := fits.attrs["skipped"]:
        typer.echo(f"Skipped: {skipped:,} trials, which the models saw but were not scored on.")
    if fits["n_lapses"].sum() >= 0.5:
        typer.echo(lapse_finding(fits))
