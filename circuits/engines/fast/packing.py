"""Keeping a single-precision group's variables as singles from one step to the next."""

import re
from dataclasses import replace

from leakybayes.circuits.engines.fast.translate import Body, local
from leakybayes.circuits.engines.fast.vectors import LANES
from leakybayes.circuits.network import names_in


def only_rounded(body: Body, owner: str) -> list[str]:
    """Name the variables of each cell that the statements read in single precision alone."""
    code = "\n".join(line.partition(" = ")[2] for line in body.lines)
    rounded = names_in(code) - names_in(re.sub(r"precision\.single\(\w+\)", "", code))
    return [n for n in body.per_cell if local(owner, n) in rounded and n not in body.truths]


def packed(body: Body, owner: str) -> Body:
    """Return a body that keeps those variables in extra slots, two to each.

    Its stage "pack" must run before the steps, and "unpack" after them.
    """
    if not (names := only_rounded(body, owner)):
        return body
    pattern = re.compile(rf"\b({'|'.join(local(owner, name) for name in names)})\b")
    stages = {
        stage: [pattern.sub(r"\1__kept", line) for line in lines]
        for stage, lines in body.stages.items()
    }
    stages |= {"pack": [], "unpack": []}
    for number, name in enumerate(names, 2 * len(body.per_cell)):
        own, place = local(owner, name), f"precision.singles(memory), 2 * at + {LANES * number}"
        stages["pack"].append(f"store({place}, precision.single({own}))")
        stages["advance"].insert(0, f"{own}__kept = precision.double(load({place}))")
        if name in body.written:
            stages["send"].append(f"store({place}, precision.single({own}__kept))")
            stages["unpack"].append(f"{own} = precision.double(load({place}))")
    slots = [f"_packed{number}" for number in range(-(-len(names) // 2))]
    return replace(body, stages=stages, per_cell=body.per_cell + slots)
