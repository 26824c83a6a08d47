"""Figure 3: first fixations in visual search, on simulated participants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from leakybayes.observers.sequences.choice import choice_log_probabilities
from leakybayes.seeds import derive_seed
from leakybayes.tasks import VisualSearch
from leakybayes.trials import Trials
from leakybayes.validation import plots
from leakybayes.validation.comparison import compare, cross_validate, random_effects
from leakybayes.validation.fitting import simulate_responses
from leakybayes.validation.measures import rmse
from leakybayes.validation.measures.sequences import predictions
from leakybayes.validation.report import Check, Figure, Section, Table, at_least, at_most
from leakybayes.validation.suites.contract import SuiteOptions
from leakybayes.validation.suites.ryali2018.models import (
    CIRCUIT,
    COLOUR,
    DELTA,
    EXACT,
    FIXED,
    FORMULA,
    NO_LAPSES,
    Replication,
    repeated,
)

TASK, TRIALS_EACH, PRIOR = VisualSearch(subjects=11), 540, (1, 1, 1)
ALPHA, EXPONENT = 0.75, 3
PEOPLE = "Simulated participants"
PATCHES, MARKERS = ("1", "3", "9"), "^os"


@dataclass(frozen=True)
class Findings:
    #: For participants and models, choice fractions over (subject, last target, choice).
    fractions: dict[str, np.ndarray]
    #: For each model, each subject's held-out log-likelihood.
    held_out: dict[str, np.ndarray]
    fits: pd.DataFrame
    #: RMS difference between the circuit's choice fractions and its formula's.
    circuit_gap: float
    fault: str

    def gap(self, name: str) -> float:
        """RMS difference between a model's mean choice fractions and the participants'.

        Each last target counts as often as it occurs, since the rare ones are measured poorly.
        """
        gaps = (self.fractions[name] - self.fractions[PEOPLE]).mean(axis=0)
        return float(np.sqrt(np.average((gaps**2).mean(axis=1), weights=TASK.odds)))


def part(options: SuiteOptions) -> list[Section]:
    found, scored = repeated(options, measure, checks)
    caption = (
        "Simulated participants. (b) Their choices after each location of the last "
        "target, with standard errors over participants. (c) The same on the simplex, with each "
        "model's held-out predictions; the last target was at patch 1 (triangle), 3 (circle) or 9 "
        "(square). The circuit has the median α and exponent of the EXP fits."
    )
    blocks: list[str | Figure | Table] = [
        f"The paper's participants are replaced by {TASK.subjects} simulated ones: a DBM with "
        f"α = {ALPHA} that chooses by power softmax with exponent {EXPONENT}, over six blocks of "
        "90 trials. So this shows that the design can tell the models apart, and says nothing "
        "about people. Patches are named by their odds of holding the target. Each block is "
        "predicted from a fit to the other five.",
        Figure("figure-3", draw(found), caption),
        Table(found.fits, "Fits to the simulated participants.", name="simulated-search-fits"),
    ]
    return [Section("Figure 3: visual search, simulated participants", blocks, scored)]


def measure(replication: Replication) -> Findings:
    paper, seed = replication.paper, derive_seed(replication.options.seed, "search")
    participant = paper.participant(alpha=ALPHA, prior=PRIOR)
    trials = replication.trials(TASK, TRIALS_EACH)
    people = simulate_responses(
        participant, trials, response="choice", exponent=EXPONENT, seed=seed
    )
    roles = {EXACT: paper.exact, FORMULA: paper.formula, DELTA: paper.delta, FIXED: paper.fixed}
    models = {name: role(prior=PRIOR) for name, role in roles.items()}

    fractions = {PEOPLE: _by_last_target(people, np.eye(3)[people["choice"].astype(int)])}
    held_out = {}
    for name, model in models.items():
        folds = cross_validate(model, people, fixed=NO_LAPSES, folds=6, seed=seed, progress=False)
        fractions[name] = _by_last_target(people, folds["choice_probability"].values)
        held_out[name] = folds["held_out_log_likelihood"].values

    fits = compare(models, people, fixed=NO_LAPSES, folds=0, seed=seed, progress=False)
    fits = fits.sel(model=list(models))
    median = fits[["alpha", "rate", "exponent"]].to_dataframe().groupby("model").median()
    typical = {"alpha": median["alpha"][FORMULA], "prior": PRIOR}
    some = people.head(replication.length(len(people), TRIALS_EACH))
    spiking = replication.run_circuit(paper.circuit(**typical), Trials(some))["prediction"]
    fractions[CIRCUIT], by_formula = (
        _by_last_target(some, np.exp(choice_log_probabilities(p, median["exponent"][FORMULA])))
        for p in (spiking, predictions(paper.formula(**typical), some))
    )
    circuit_gap = rmse(fractions[CIRCUIT].mean(axis=0), by_formula.mean(axis=0))

    table = median.loc[list(models)].add_prefix("Median ").rename_axis("Model").reset_index()
    table["Held-out log-likelihood a trial"] = [h.mean() / TRIALS_EACH for h in held_out.values()]
    table["Protected exceedance (BIC)"] = random_effects(fits["log_evidence"]).protected_exceedance
    return Findings(fractions, held_out, table, circuit_gap, replication.fault)


def checks(found: Findings) -> list[Check]:
    people, over = found.fractions[PEOPLE], "participants"
    pull = (people[:, 0, 0] - people[:, 2, 0] + people[:, 1, 1] - people[:, 2, 1]) / 2
    claims = [
        Check(
            "3b, simulated: pull of a rare last target on choice",
            at_least(0.25),
            "Patches 1 and 3 are chosen far more often just after they held the target.",
            over=over,
        ).score(pull),
        Check(
            "3c, simulated: RMS gap of the spiking circuit to EXP's choice fractions",
            at_most(0.02),
            "The circuit chooses as its formula does.",
        ).score(found.circuit_gap, fault=found.fault),
    ]
    claims += [
        Check(
            f"3c, simulated: RMS gap of {name} to the choice fractions",
            at_most(0.03),
            "Its held-out predictions show the participants' dependence on the last target.",
        ).score(found.gap(name))
        for name in (EXACT, FORMULA)
    ]
    claims += [
        Check(
            f"3c, simulated: held-out log-likelihood of EXP less that of {words}",
            at_least(3),
            "EXP predicts each participant's unseen choices better.",
            unit="nats",
            over=over,
        ).score(found.held_out[FORMULA] - found.held_out[name])
        for name, words in ((DELTA, "the delta rule"), (FIXED, "FBM"))
    ]
    return claims


def draw(found: Findings) -> plots.StyledFigure:
    figure, (bars, simplex) = plots.new_figure(1, 2, height=3.8)
    people = found.fractions[PEOPLE]
    mean, error = _mean_and_error(people)
    for k, (patch, shade) in enumerate(zip(PATCHES, ("0.8", "0.55", "0.25"), strict=True)):
        at = np.arange(3) + (k - 1) * 0.27
        bars.bar(at, mean[:, k], 0.25, yerr=error[:, k], color=shade, label=f"Chose {patch}")
    bars.set_xticks(range(3), PATCHES)
    plots.label(bars, "Patch of the last target", "Fraction of simulated choices", above=True)
    _draw_simplex(simplex, found.fractions)
    for letter, panel in ("b", bars), ("c", simplex):
        panel.set_title(letter, loc="left", fontweight="bold")
    return figure


def _draw_simplex(axes: Axes, fractions: dict[str, np.ndarray]) -> None:
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    axes.fill(*corners.T, fill=False, color=plots.GREY, lw=0.8)
    for patch, corner, rise in zip(PATCHES, corners, (-0.06, -0.06, 0.02), strict=True):
        axes.text(corner[0], corner[1] + rise, f"Patch {patch}", ha="center")
    for name, values in fractions.items():
        colour = COLOUR.get(name, plots.COLOURS[3])
        mean, error = _mean_and_error(values @ corners)
        for point, spread, marker in zip(mean, error, MARKERS, strict=True):
            if name == PEOPLE:
                (x, y), (dx, dy) = point, spread
                axes.errorbar(x, y, dy, dx, fmt=marker, ms=9, color=colour, zorder=1)
            else:
                axes.plot(*point, marker, ms=5, color=colour, mfc="none")
        axes.plot([], [], "o", color=colour, label="Simulated" if name == PEOPLE else name)
    axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(0.72, 1))
    axes.set_aspect("equal")
    axes.set_axis_off()


def _mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values.mean(axis=0), values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))


def _by_last_target(trials: pd.DataFrame, chances: np.ndarray) -> np.ndarray:
    """Average ``chances(trial, location)`` into (subject, last target's patch, chosen patch)."""
    location_of_patch = trials.filter(like="p_true_").to_numpy().argsort(axis=1)
    by_patch = pd.DataFrame(np.take_along_axis(chances, location_of_patch, axis=1), trials.index)
    target = (location_of_patch == trials[["outcome"]].to_numpy()).argmax(axis=1)
    last = trials.assign(target=target).groupby(["subject", "block"])["target"].shift()
    return by_patch.groupby([trials["subject"], last]).mean().to_numpy().reshape(-1, 3, 3)
