"""What a population does between Ready, Set and Go, in numbers that suit cortex and circuits alike.

The task is that of Sohn, Narain, Meirhaeghe & Jazayeri (2019), with a short and a long prior.
Rates are divided by √(mean rate + 1 Hz). Every squared norm and inner product is taken between two
random halves of the trials, which removes the noise of counting spikes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from leakybayes.validation import activity
from leakybayes.validation.activity.averages import SOFTENING

#: The ends of each prior, in ms.
PRIORS = {"short": (480.0, 800.0), "long": (800.0, 1200.0)}
#: Cells below this mean rate (Hz) are left out, as a recording would miss them.
LEAST_RATE = 0.5
#: Measurement is in bins of this many ms; production is in this many bins. Both are smoothed by 2.
BIN, BINS = 20.0, 40
#: Trials are sorted into this many groups by their response.
GROUPS = 4
#: Speed is the distance moved in this many bins.
STRIDE = 4
#: Production but for its first fifth, which holds the response to Set itself.
_LATE = slice(BINS // 5, None)
_TIMES = np.arange(BIN / 2, PRIORS["long"][1], BIN)


@dataclass(frozen=True)
class Population:
    """The mean activity of some cells. The last axis of each array is the cell."""

    #: From Ready to Go, in Hz.
    rates: np.ndarray
    #: Over (prior, half, bin), from Ready; NaN beyond the prior's longest interval.
    measuring: np.ndarray
    #: Over (prior, group, half, bin), from Set to Go.
    producing: np.ndarray
    #: Over (prior, group): the mean response (ms) of the trials that the cell was recorded in.
    responses: np.ndarray
    #: The group of cells that each belongs to.
    labels: np.ndarray

    @classmethod
    def of(cls, spikes: activity.Spikes, rng: np.random.Generator) -> Self:
        """Average spikes whose trials have the events ready, set and go, and a column `prior`."""
        rates = activity.rates(spikes, "ready", until="go").values
        spikes, rates = spikes.select(neurons=rates > LEAST_RATE), rates[rates > LEAST_RATE]
        parts = [
            _averages(spikes.select(trials=spikes.columns["prior"] == name), rng) for name in PRIORS
        ]
        measuring, producing, responses = map(np.array, zip(*parts, strict=True))
        scale = np.sqrt(rates + SOFTENING)
        responses = responses[..., None].repeat(rates.size, axis=-1)
        return cls(rates, measuring / scale, producing / scale, responses, spikes.groups.to_numpy())

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Join cells that were recorded apart."""
        arrays = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(np.concatenate(each, axis=-1) for each in arrays))

    def only(self, cells: np.ndarray) -> Self:
        """Keep these cells, by position or mask."""
        return type(self)(*(getattr(self, field.name)[..., cells] for field in fields(self)))

    def locked_to_set(self) -> Self:
        """Return what does not scale: the slowest group's activity, cut short for the others."""
        shares = np.mean(self.responses / self.responses[:, -1:], axis=-1)
        bins = np.arange(BINS)
        producing = [
            [_between_bins(prior[-1], (bins + 0.5) * share - 0.5) for share in own]
            for prior, own in zip(self.producing, shares, strict=True)
        ]
        return replace(self, producing=np.array(producing))

    def signatures(self) -> dict[str, float]:
        """Return each signature, by name. Those of one prior are averaged over the two."""
        with np.errstate(all="ignore"):
            return {name: float(value) for name, value in _signatures(self).items()}


def _averages(spikes: activity.Spikes, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return one prior's part of `measuring`, `producing` and `responses`."""
    responses = (spikes.events["go"] - spikes.events["set"]).reset_index(drop=True)
    usual = responses.where(responses.between(*responses.quantile([0.02, 0.98])))
    groups = pd.qcut(usual.rank(method="first"), GROUPS, labels=False)

    def halves(strata: pd.Series) -> pd.Series:
        shuffled = strata.iloc[rng.permutation(len(strata))]
        return shuffled.groupby(shuffled).cumcount().sort_index() % 2

    def mean(counts: xr.DataArray, by: pd.Series, width: float) -> np.ndarray:
        return activity.psth(counts, by.to_numpy(), smooth=2 * width)["rate"].values.swapaxes(1, 2)

    waits = ((spikes.events["set"] - spikes.events["ready"]) // BIN).reset_index(drop=True)
    measuring = spikes.counts("ready", (0, PRIORS["long"][1]), until="set", bin=BIN)
    producing = spikes.counts("set", until="go", bins=BINS)
    return (
        mean(measuring, halves(waits), BIN),
        mean(producing, 2 * groups + halves(groups), 1 / BINS).reshape(GROUPS, 2, BINS, -1),
        usual.groupby(groups).mean().to_numpy(),
    )


def _signatures(cells: Population) -> dict[str, float]:
    short, long = (own[:, ~np.isnan(own).any(axis=(0, 2))] for own in cells.measuring)
    shared = slice(int(400 / BIN), short.shape[1])
    late = cells.producing[..., _LATE, :]
    varying = _centred(late)
    speeds = np.log(_squared(_strides(late) / cells.responses[:, :, None, None])) / 2
    spans = np.log(cells.responses).mean(axis=-1)
    return {
        "median rate": np.median(cells.rates),
        "high rate": np.quantile(cells.rates, 0.9),
        "varying share": np.sqrt(_squared(varying).sum() / _squared(late).sum()),
        "speed slope": np.mean(
            [np.polyfit(*pair, 1)[0] for pair in zip(spans, speeds, strict=True)]
        ),
        "production dimensions": np.mean(
            [_dimensions(own) for own in cells.producing.mean(axis=1)]
        ),
        "measurement dimensions": np.mean([_dimensions(short), _dimensions(long)]),
        "speed ratio": np.sqrt(
            _squared(_strides(short[:, shared])) / _squared(_strides(long[:, shared]))
        ),
        "stretch": _stretch(short, long),
        "short turn": _turn(short, PRIORS["short"]),
        "long turn": _turn(long, PRIORS["long"]),
    }


# From here on, the last three axes of a path are (half, bin, cell).
def _inner(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.sum(one * other[..., ::-1, :, :], axis=(-3, -2, -1)) / 2


def _squared(path: np.ndarray) -> np.ndarray:
    return _inner(path, path)


def _cosine(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return _inner(one, other) / np.sqrt(_squared(one) * _squared(other))


def _centred(path: np.ndarray) -> np.ndarray:
    return path - path.mean(axis=-2, keepdims=True)


def _strides(path: np.ndarray) -> np.ndarray:
    return path[..., STRIDE:, :] - path[..., :-STRIDE, :]


def _between_bins(path: np.ndarray, positions: np.ndarray) -> np.ndarray:
    positions = np.clip(positions, 0, path.shape[-2] - 1)
    below, share = positions.astype(int), positions[:, None] % 1
    return (1 - share) * path[:, below] + share * path[:, np.ceil(positions).astype(int)]


def _at(path: np.ndarray, times: np.ndarray) -> np.ndarray:
    return _between_bins(path, times / BIN - 0.5)


def _dimensions(path: np.ndarray) -> float:
    """The participation ratio, (Σλ)²/Σλ²."""
    one, other = _centred(path)
    products = one @ other.T
    return np.trace(products) ** 2 / np.sum(products * products.T)


def _stretch(short: np.ndarray, long: np.ndarray) -> float:
    """The λ at which short(t) is most like long(λ·t), from 200 ms on."""
    factors, own = np.arange(0.7, 2.2, 0.01), _TIMES[int(200 / BIN) : short.shape[1]]

    def likeness(factor: float) -> np.ndarray:
        times = own[factor * own <= BIN * long.shape[1]]
        return _cosine(_centred(_at(short, times)), _centred(_at(long, factor * times)))

    return factors[np.nan_to_num([likeness(factor) for factor in factors]).argmax()]


def _turn(path: np.ndarray, ends: tuple[float, float]) -> float:
    """The angle (degrees) between the chords of the two halves of the prior."""
    chords = np.diff(_at(path, np.linspace(*ends, 3)), axis=1)
    return np.degrees(np.arccos(np.clip(_cosine(chords[:, :1], chords[:, 1:]), -1, 1)))
