"""The timing tasks as Gymnasium environments, for agents from other libraries.

Importing this module registers ``leakybayes/ReadySetGo-v0`` and ``leakybayes/Rotation-v0``.
"""

import abc
from typing import Any, ClassVar

import numpy as np

from leakybayes.errors import MissingExtraError, ParameterError
from leakybayes.parameters import Parameters, parameter
from leakybayes.tasks.timing import MetamerSchedule, ReadySetGo, Reproduction, Rotation

try:
    import gymnasium
except ModuleNotFoundError:
    raise MissingExtraError("leakybayes.tasks.environments", "rl") from None

#: Measurements are clipped this many SDs of noise beyond the least and greatest stimulus.
NOISE_REACH = 8.0
DRAWN_AT_ONCE = 1024


class Episode(Parameters):
    """The settings of an environment."""

    task: Reproduction | MetamerSchedule
    measurement_noise: float = parameter(doc="wm or sigma_m", ge=0)
    production_noise: float = parameter(doc="wp or sigma_p", ge=0)
    estimate_range: tuple[float, float] = parameter(doc="Estimates for the actions −1 and 1")
    n_trials: int = parameter(doc="Trials in an episode", ge=1)
    render_mode: None = parameter(doc="There is nothing to draw, but Gymnasium passes it")


class ReproductionEnv(gymnasium.Env[np.ndarray, np.ndarray], abc.ABC):
    """One step a trial: observe a noisy measurement, choose an estimate, get paid for the response.

    The observation is in ms or degrees. The action runs from −1 to 1 over `estimate_range`, as most
    agents expect; `action_for` converts an estimate. An episode is truncated after `n_trials`. With
    a `MetamerSchedule` as the task, it is one session that switches from original to metamer.
    """

    task_type: ClassVar[type[Reproduction]]

    def __init__(self, episode: Episode) -> None:
        task, (low, high) = episode.task, episode.estimate_range
        if isinstance(task, MetamerSchedule):
            self._tasks, self._switch = (task.original, task.metamer), task.switch_after
        else:
            self._tasks, self._switch = (task, task), episode.n_trials
        if not isinstance(self._tasks[0], self.task_type):
            raise ParameterError(f"task should be a {self.task_type.__name__} or a schedule of two")
        if low >= high:
            raise ParameterError(f"estimate_range should be (least, greatest), not {low, high}")
        self.episode = episode
        ends = np.array([end for part in self._tasks for end in part.prior.support])
        reach = NOISE_REACH * self._sd(episode.measurement_noise, ends)
        self._limits = float(min(ends - reach)), float(max(ends + reach))
        self.observation_space = gymnasium.spaces.Box(*self._limits, shape=(1,))
        self.action_space = gymnasium.spaces.Box(-1, 1, shape=(1,))
        self._trial: int | None = None

    @abc.abstractmethod
    def _sd(self, noise: float, value: Any) -> Any: ...

    def action_for(self, estimate: float | np.ndarray) -> np.ndarray:
        """Return the action that makes this estimate (ms or degrees), or comes nearest to it."""
        return np.interp(np.ravel(estimate), self.episode.estimate_range, (-1, 1)).astype("float32")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._trial = 0
        self._coming: tuple[list[float], list[float]] = ([], [])
        return self._present(False), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Do one trial. The info is that trial's row, ready for a table of trials."""
        if self._trial is None:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        if np.size(action) != 1 or not np.isfinite(action).all():
            raise ParameterError(f"action should be one finite number (got {action!r})")
        estimate = float(np.interp(np.asarray(action).item(), (-1, 1), self.episode.estimate_range))
        response = self._perturb(estimate, self.episode.production_noise)
        cost = self._tasks[self._trial >= self._switch].cost
        reward = float(cost.reward(response, self._stimulus))
        row = {"stimulus": self._stimulus, "measurement": self._measurement}
        row |= {"estimate": estimate, "response": response, "reward": reward} | cost.columns()
        self._trial += 1
        observation = self._present(self._trial >= self._switch)
        return observation, reward, False, self._trial >= self.episode.n_trials, row

    def _present(self, switched: bool) -> np.ndarray:
        coming = self._coming[switched]
        if not coming:
            coming += self._tasks[switched].stimuli(DRAWN_AT_ONCE, self.np_random).tolist()
        self._stimulus = coming.pop()
        measurement = self._perturb(self._stimulus, self.episode.measurement_noise)
        self._measurement = min(max(measurement, self._limits[0]), self._limits[1])
        return np.array([self._measurement], np.float32)

    def _perturb(self, value: float, noise: float) -> float:
        return value + self._sd(noise, value) * self.np_random.standard_normal()


class ReadySetGoEnv(ReproductionEnv):
    """Ready-Set-Go. The noise has SD `wm`·stimulus in measurement and `wp`·estimate in production.

    >>> env = ReadySetGoEnv(wm=0, wp=0)
    >>> measurement, _ = env.reset(seed=1)
    >>> round(env.step(env.action_for(measurement + 100))[1], 3)
    99.0
    """

    task_type = ReadySetGo

    def __init__(
        self,
        task: ReadySetGo | MetamerSchedule | None = None,
        *,
        wm: float = 0.1577,
        wp: float = 0.107,
        estimate_range: tuple[float, float] = (180.0, 2285.0),
        n_trials: int = 760,
        render_mode: None = None,
    ) -> None:
        super().__init__(
            Episode(
                task=task or ReadySetGo(),
                measurement_noise=wm,
                production_noise=wp,
                estimate_range=estimate_range,
                n_trials=n_trials,
                render_mode=render_mode,
            )
        )

    def _sd(self, noise: float, value: Any) -> Any:
        return noise * abs(value)


class RotationEnv(ReproductionEnv):
    """The rotation task. The noise has constant SDs `sigma_m` and `sigma_p` (degrees).

    >>> env = RotationEnv(sigma_m=0, sigma_p=0)
    >>> measurement, _ = env.reset(seed=1)
    >>> round(env.step(env.action_for(measurement + 3))[1], 3)
    99.0
    """

    task_type = Rotation

    def __init__(
        self,
        task: Rotation | MetamerSchedule | None = None,
        *,
        sigma_m: float = 7.5,
        sigma_p: float = 3.0,
        estimate_range: tuple[float, float] = (-60.0, 60.0),
        n_trials: int = 760,
        render_mode: None = None,
    ) -> None:
        super().__init__(
            Episode(
                task=task or Rotation(),
                measurement_noise=sigma_m,
                production_noise=sigma_p,
                estimate_range=estimate_range,
                n_trials=n_trials,
                render_mode=render_mode,
            )
        )

    def _sd(self, noise: float, value: Any) -> Any:
        return noise


gymnasium.register("leakybayes/ReadySetGo-v0", f"{__name__}:ReadySetGoEnv")
gymnasium.register("leakybayes/Rotation-v0", f"{__name__}:RotationEnv")
