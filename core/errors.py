"""The errors and warnings that leakybayes raises on purpose."""


class LeakyBayesError(Exception):
    """A problem the user can fix. The command line prints it without a traceback."""


class ParameterError(LeakyBayesError, ValueError):
    """A misspelt or impossible parameter or argument."""


class TrialsError(LeakyBayesError, ValueError):
    """Trials that a model cannot take. The message names the column and row."""


class FileFormatError(LeakyBayesError, ValueError):
    """A file that cannot be read or written as asked."""


class UnsupportedError(LeakyBayesError, ValueError):
    """A sound request that this engine or model cannot serve."""


class ModelChangedError(LeakyBayesError):
    """A result of another version that this one cannot repeat. `repeat` is what it gives."""

    def __init__(self, message: str, repeat: object = None) -> None:
        super().__init__(message)
        self.repeat = repeat


class MissingExtraError(LeakyBayesError, ImportError):
    """A feature whose optional dependencies are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f'{feature} needs the {extra} extra: run pip install ".[{extra}]" in the checkout'


class LeakyBayesWarning(UserWarning):
    """A result that needs a second look. The result itself records the same fact."""
