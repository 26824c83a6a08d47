"""Time each feature in a fresh one-thread process, and print its Markdown table."""

import argparse
import contextlib
import importlib
import inspect
import multiprocessing
import os
import pkgutil
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import features, tables
from benchmarks.harness import CLOCK_VARIABLE

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
FEATURES = [module.name for module in pkgutil.iter_modules(features.__path__)]
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")} | {
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
}


def measure(feature: str, long: bool) -> str:
    """Run one feature's cases in an empty folder, and return its section."""
    module = importlib.import_module(f"{features.__name__}.{feature}")
    rows = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for row in module.rows(long):
            for line in tables.lines(row):
                print(*filter(None, line), sep="  ", file=sys.stderr)
            rows.append(row)
    return tables.section(inspect.getdoc(module) or feature, rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("features", nargs="*", help=f"default: all of {', '.join(FEATURES)}")
    parser.add_argument("--long", action="store_true", help="add the cases that take minutes")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"unknown feature {min(unknown)!r}; choose from {', '.join(FEATURES)}")

    os.environ.update(ONE_THREAD | {CLOCK_VARIABLE: "cpu" if options.cpu else "wall"})
    # A spawned process cannot import a package's __main__ under that name.
    work = importlib.import_module("benchmarks.__main__").measure
    failed = []
    for feature in options.features or FEATURES:
        started = time.perf_counter()
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                text = process.submit(work, feature, options.long).result()
        except Exception:
            traceback.print_exc()
            failed.append(feature)
            continue
        print(f"{feature} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
        print(text, end="\n\n", flush=True)
        if options.write:
            page = tables.with_section(PAGE.read_text(encoding="utf-8"), feature, text)
            PAGE.write_text(page, encoding="utf-8")
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
