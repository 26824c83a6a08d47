"""Timing any Brian2 network as C++ standalone, on one thread, with its build left out."""

import os
from collections.abc import Callable
from typing import Any

import brian2

from benchmarks.harness import CLOCK_VARIABLE, NO_AVX512, Timing
from benchmarks.peers.process import ENVIRONMENT

FLAGS = ["-w", "-O3", "-march=native", "-ffast-math", "-fno-finite-math-only", "-std=c++17"]
NARROW = NO_AVX512 in os.environ


def time_standalone(name: str, build: Callable[[], Any], duration: float) -> Timing:
    """Time the loop that runs the `brian2.Network` from ``build()`` for `duration` ms.

    The result is that network, with its monitors filled. The C++ project is kept under `name`,
    so a later run compiles only what changed; give every object a name to profit from that.
    """
    brian2.set_device("cpp_standalone", build_on_run=False)
    brian2.prefs.codegen.cpp.extra_compile_args_gcc = FLAGS + ["-mno-avx512f"] * NARROW
    brian2.prefs.codegen.cpp.headers += ["<chrono>", "<ctime>", "<fstream>"]
    brian2.prefs.devices.cpp_standalone.openmp_threads = 0
    brian2.prefs.devices.cpp_standalone.extra_make_args_unix = [f"-j{os.cpu_count()}"]
    now = (
        "std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count()"
    )
    if os.environ.get(CLOCK_VARIABLE) == "cpu":
        now = "double(std::clock()) / CLOCKS_PER_SEC"
    device, folder = brian2.get_device(), ENVIRONMENT / "builds" / (name + "-avx2" * NARROW)

    network = build()
    device.insert_code("before_network_run", f"const double started = {now};")
    device.insert_code("after_network_run", f'std::ofstream("seconds") << {now} - started;')
    network.run(duration * brian2.ms, namespace={})
    device.build(directory=str(folder), with_output=False)
    return Timing(float((folder / "seconds").read_text()), network)
