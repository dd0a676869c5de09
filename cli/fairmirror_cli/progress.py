"""Notes and progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(text: str) -> None:
    _console.print(text)


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number done. A log file, which can show no bar, gets a line at each tenth."""
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console, disable=not _console.is_terminal) as bar:
        task = bar.add_task(what, total=total)

        def show(done: int) -> None:
            if bar.disable and total and 10 * done // total > 10 * bar.tasks[0].completed // total:
                note(f"{what}: {done:,} of {total:,}")
            bar.update(task, completed=done)

        yield show
