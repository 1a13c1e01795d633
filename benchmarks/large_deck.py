"""Sizes the Simple Transonic Wing's mesh in aluminium, with a thickness for each of 111 panels.

python -m benchmarks.large_deck wingbox-L2-Order2.bdf FOLDER

The mesh is that of TACS's example. It has no properties or loads, so this adds them: a pressure
on the lower skin and the weight of the box, at +2.5 and -1 g.
"""

import re
import resource
import sys
from pathlib import Path

import numpy as np

import aeroloop
from aeroloop.data.quads import CENTRE
from aeroloop_adapters.nastran.deck import NastranDeck
from aeroloop_adapters.nastran.mesh import Mesh

PRESSURE_PER_G, THICKNESS = 12e3, 0.012
CONTROL = """SOL 101
CEND
SPC = 1
SUBCASE 1
  LABEL = pull up
  LOAD = 1
SUBCASE 2
  LABEL = push down
  LOAD = 2
BEGIN BULK
MAT1,1,73.1+9,,.33,2780.
,420.+6
LOAD,1,2.5,1.,10,1.,20
LOAD,2,-1.,1.,10,1.,20
GRAV,20,,9.81,0.,0.,-1."""


def loaded_deck(source: Path) -> str:
    bulk, mesh = source.read_text().partition("BEGIN BULK")[2], Mesh(NastranDeck(source))
    families = re.findall(r"family +(\S+).*\nCQUAD4 +\d+ +(\d+)", bulk)
    lower = {number for name, number in families if name.startswith("L_SKIN")}
    cards = [f"PSHELL,{number},1,{THICKNESS},1,,1" for _, number in families]
    upwards = np.sign(mesh.quads.normals(CENTRE, CENTRE)[:, 0, 2])
    for shell, sign in zip(mesh.shells, upwards, strict=True):
        if shell.text(1) in lower:
            cards.append(f"PLOAD2,10,{sign * PRESSURE_PER_G},{shell.text(0)}")
    return "\n".join([CONTROL, *cards]) + bulk


def main(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "wing.bdf").write_text(loaded_deck(source))
    aeroloop.init(folder / "wing.bdf", folder)
    outcome = aeroloop.run(folder / "study.toml", out=folder / "out")
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds, peak = sum(u.ru_utime + u.ru_stime for u in used), max(u.ru_maxrss for u in used)
    print(outcome.headlines[0], f"{seconds:.0f} s of CPU, {peak / 1e6:.2f} GB", sep="\n")
    again = aeroloop.solve(folder / "out/sized/wing.bdf").values
    print(
        "The sized deck:", {name: again[name] for name in ("mass", "load_factor", "safety_factor")}
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
