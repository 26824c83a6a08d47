"""A progress bar that appears only on long work."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator

Advance = Callable[[int], None]

QUIET_SECONDS = 1.0

_inside_bar = contextvars.ContextVar("inside_bar", default=False)


def ignore_progress(steps: int) -> None:
    """Take the place of a bar where none is wanted."""


@contextlib.contextmanager
def progress_bar(label: str, total: int, *, show: bool = True) -> Iterator[Advance]:
    """Yield ``advance(steps)``. Only the outermost bar is drawn, on a terminal or notebook."""
    if not show or _inside_bar.get():
        yield ignore_progress
        return
    started = time.monotonic()
    done = 0
    redraw: Callable[[int], None] | None = None

    def advance(steps: int) -> None:
        nonlocal done, redraw
        done += steps
        if redraw is None and time.monotonic() - started > QUIET_SECONDS:
            redraw = cleanup.enter_context(_drawn_bar(label, total))
        if redraw is not None:
            redraw(done)

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(_inside_bar.reset, _inside_bar.set(True))
        yield advance


@contextlib.contextmanager
def _drawn_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda done: bar.update(task, completed=done)
