"""The compiled loop around any kernel: it pauses it to change inputs, read and trace."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from leakybayes.circuits.engines.fast.primitives import flush_denormals, restore_denormals
from leakybayes.jit import jit

_POINTERS = (types.float64, types.int64, types.uint64, types.float32, types.float64)
KERNEL_SIGNATURE = types.int64(*map(types.CPointer, _POINTERS), *[types.int64] * 3)

#: Places in the array that holds how far a run has come.
STEP, EVENTS, READS, TRACES, RESPONDED = range(5)


@intrinsic
def _call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at this address, with a tuple of pointers and numbers as integers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = [context.get_value_type(kind) for kind in KERNEL_SIGNATURE.args]
        function = ir.FunctionType(ir.IntType(64), kinds).as_pointer()
        given = [builder.extract_value(values[1], place) for place in range(len(kinds))]
        given[: len(_POINTERS)] = map(builder.inttoptr, given[: len(_POINTERS)], kinds)
        return builder.call(builder.inttoptr(values[0], function), given)

    return types.int64(address, arguments), generate


@jit()
def drive(
    machine: tuple[Any, ...],
    progress: np.ndarray,
    stop: int,
    events: tuple[np.ndarray, np.ndarray, np.ndarray],
    reads: tuple[np.ndarray, np.ndarray, np.ndarray],
    traces: tuple[int, np.ndarray, np.ndarray],
    response: int,
) -> None:
    """Run until `stop`, or until the value at the address `response` (if not 0) is above 0.

    `machine` is the kernel's address and its five arrays.
    `events` is (steps, addresses, values) and `reads` is (steps, addresses, table to fill).
    `traces` is (steps between rows, addresses, table to fill).
    """
    kernel, memory, layout, generator, randn, rand = machine
    event_steps, event_addresses, event_values = events
    read_steps, read_addresses, readings = reads
    every, traced_addresses, rows = traces
    pointers = (
        memory.ctypes.data,
        layout.ctypes.data,
        generator.ctypes.data,
        randn.ctypes.data,
        rand.ctypes.data,
    )
    step, event, read = progress[STEP], progress[EVENTS], progress[READS]
    traced, next_row = 0, -(-step // every) * every
    responded = False
    mode = flush_denormals()
    while True:
        while read < read_steps.size and read_steps[read] == step:
            for column, address in enumerate(read_addresses):
                readings[read, column] = memory[address]
            read += 1
        while event < event_steps.size and event_steps[event] == step:
            memory[event_addresses[event]] = event_values[event]
            event += 1
        if step == stop or responded:
            break

        pause = stop
        if read < read_steps.size:
            pause = min(pause, read_steps[read])
        if event < event_steps.size:
            pause = min(pause, event_steps[event])
        if traced_addresses.size:
            if step == next_row:
                for column, address in enumerate(traced_addresses):
                    rows[traced, column] = memory[np.uint64(address)]
                traced, next_row = traced + 1, next_row + every
            pause = min(pause, next_row)

        step = _call(kernel, (*pointers, step, pause, response))
        responded = response != 0 and memory[response] > 0
    restore_denormals(mode)
    for place, value in enumerate((step, event, read, traced, np.int64(responded))):
        progress[place] = value
