"""The loop around any kernel: it stops it to change inputs, take readings and record."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from leakybayes.jit import jit

_POINTERS = (types.float64, types.int64, types.uint64, types.float32, types.float64)
KERNEL_SIGNATURE = types.int64(*map(types.CPointer, _POINTERS), *[types.int64] * 3)

# Decaying values become 0 before they become denormal, which many processors handle slowly.
_FLUSH_EVERY = 1024
_FLUSH_BELOW = 1e-150

#: Places in the array that holds how far a run has come.
STEP, EVENTS, READS, TRACES, SPIKES, RESPONDED = range(6)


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
    traces: tuple[np.ndarray, np.ndarray],
    spikes: tuple[np.ndarray, np.ndarray],
    response: int,
) -> None:
    """Run until `stop`, or until the value at the address `response` (if not 0) is above 0.

    `machine` is the kernel's address and its five arrays.
    `events` is (steps, addresses, values) and `reads` is (steps, addresses, table to fill).
    `traces` and `spikes` are (addresses, table to fill); a spike's address is its `lastspike`.
    """
    kernel, memory, layout, generator, randn, rand = machine
    event_steps, event_addresses, event_values = events
    read_steps, read_addresses, readings = reads
    pointers = (
        memory.ctypes.data,
        layout.ctypes.data,
        generator.ctypes.data,
        randn.ctypes.data,
        rand.ctypes.data,
    )
    step, event, read = progress[STEP], progress[EVENTS], progress[READS]
    traced = fired = 0
    responded = False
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

        pause = min(stop, (step // _FLUSH_EVERY + 1) * _FLUSH_EVERY)
        if read < read_steps.size:
            pause = min(pause, read_steps[read])
        if event < event_steps.size:
            pause = min(pause, event_steps[event])
        if traces[0].size or spikes[0].size:
            pause = step + 1
            for column, address in enumerate(traces[0]):
                traces[1][traced, column] = memory[address]
            traced += 1

        step = _call(kernel, (*pointers, step, pause, response))

        time = (step - 1) * memory[0]
        for neuron in range(spikes[0].size):
            if memory[spikes[0][neuron]] == time:
                spikes[1][fired, 0], spikes[1][fired, 1] = step - 1, neuron
                fired += 1
        if step % _FLUSH_EVERY == 0:
            for address in range(memory.size):
                memory[address] = 0.0 if abs(memory[address]) < _FLUSH_BELOW else memory[address]
        responded = response != 0 and memory[response] > 0
    for place, value in enumerate((step, event, read, traced, fired, np.int64(responded))):
        progress[place] = value
