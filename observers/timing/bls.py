"""The observers of Sohn & Jazayeri 2021: scalar noise for intervals, constant noise for angles."""

from typing import ClassVar

from leakybayes.observers.timing.base import MagnitudeObserver
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.timing import ReadySetGo, Rotation

LEAST_WM = 0.001


class BLS(MagnitudeObserver):
    """The Bayes least-squares observer of an interval, with scalar variability. Times are in ms.

    It measures tₘ ~ N(tₛ, wₘ·tₛ), estimates tₑ = E[tₛ | tₘ] + `offset`, and produces
    tₚ ~ N(tₑ, wₚ·tₑ). Given a `cost`, tₑ is instead the estimate that earns most under it.
    The outputs are `measurement`, `estimate`, `response` and, where a cost is known, `reward`.

    >>> from leakybayes.tasks import Uniform
    >>> BLS(Uniform(500, 1000), wm=0.15).policy([400, 750, 1100]).round(1)
    array([557.1, 764.9, 931.1])
    """

    scalar: ClassVar = True
    noise_names: ClassVar = ("wm", "wp")
    unit: ClassVar = "ms"
    task: ClassVar = ReadySetGo

    wm: float = parameter(0.15, "Weber fraction of measurement", ge=LEAST_WM, le=2)
    wp: float = parameter(0.1, "Weber fraction of production", ge=0, le=2)

    def exact(self, task: Parameters | None = None) -> "BLS":
        return BLS(wm=self.wm, wp=self.wp).knowing(task)


class RotationObserver(MagnitudeObserver):
    """The ideal observer of a rotation, in degrees: `BLS` with noise of constant SD.

    Under a Gaussian prior N(μ, σ) the policy is linear (Eq 8): xₑ = μ + (xₘ − μ)·σ²/(σ² + σₘ²).

    >>> from leakybayes.tasks import Gaussian
    >>> RotationObserver(Gaussian(-12, 7.5), sigma_m=7.5).policy([-22, 8]).round(6)
    array([-17.,  -2.])
    """

    scalar: ClassVar = False
    noise_names: ClassVar = ("sigma_m", "sigma_p")
    unit: ClassVar = "degrees"
    task: ClassVar = Rotation

    sigma_m: float = parameter(7.5, "SD of measurement", unit="degrees", gt=0)
    sigma_p: float = parameter(3.0, "SD of production", unit="degrees", ge=0)

    def exact(self, task: Parameters | None = None) -> "RotationObserver":
        return RotationObserver(sigma_m=self.sigma_m, sigma_p=self.sigma_p).knowing(task)
