"""Runs in SU2's own Python, which has neither aeroloop nor NumPy.

It answers each line of wall displacements with one line of JSON. SU2 ends the whole process on an
error, which is why this is not the process that asks.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import pysu2

State = list[list[float]]

# The flow is extrapolated from the last two steps, except where it changes faster than this.
MOST_DENSITY_CHANGE = 0.2
START = Path("steady.json")


class Flow:
    def __init__(self, config: str) -> None:
        self.driver = driver = pysu2.CSinglezoneDriver(config, 1, _communicator())
        self.solvers = {name: n for name, n in driver.GetSolverIndices().items() if name != "MESH"}
        # SU2 reorders the nodes. This is its node for each of the mesh file's.
        self.nodes = sorted(range(driver.GetNumberNodes()), key=driver.GetNodeGlobalIndex)

    def get(self, solver: str = "C.FLOW") -> State:
        view = self.driver.Solution(self.solvers[solver])
        return list(map(view.Get, self.nodes))

    def put(self, state: State, solver: str = "C.FLOW") -> None:
        view = self.driver.Solution(self.solvers[solver])
        for node, row in zip(self.nodes, state, strict=True):
            view.Set(node, row)

    def residuals(self) -> dict[str, float]:
        value = self.driver.GetOutputValue
        return {"residual": value("RMS_DENSITY"), "drop": -value("REL_RMS_DENSITY")}


def _communicator() -> Any:
    try:
        from mpi4py import MPI
    except ImportError:
        return 0  # SU2 was built without MPI.
    return MPI.COMM_WORLD


def steady() -> dict[str, float]:
    flow = Flow("steady.cfg")
    density, *momentum, energy = flow.get()[0]
    dynamic = sum(part**2 for part in momentum) / (2 * density)
    flow.driver.StartSolver()
    START.write_text(json.dumps({name: flow.get(name) for name in flow.solvers}))
    return {"dynamic": dynamic, "internal_energy": energy - dynamic, **flow.residuals()}


class March:
    def __init__(self, markers: list[str], point_ids: list[int]) -> None:
        self.flow = flow = Flow("unsteady.cfg")
        for name, state in json.loads(START.read_text()).items():
            flow.put(state, name)
        self.now = self.before = flow.get()
        self.wall, self.step = [flow.nodes[number] for number in point_ids], 0
        places = {node: place for place, node in enumerate(self.wall)}
        known = {name.lower(): n for name, n in flow.driver.GetMarkerIndices().items()}
        self.vertices = [
            (marker, vertex, places[flow.driver.GetMarkerNode(marker, vertex)])
            for marker in (known[name.lower()] for name in markers)
            for vertex in range(flow.driver.GetNumberMarkerNodes(marker))
        ]

    def advance(self, displacement: State) -> dict[str, Any]:
        driver = self.flow.driver
        for marker, vertex, place in self.vertices:
            driver.SetMarkerCustomDisplacement(marker, vertex, displacement[place])
        driver.Preprocess(self.step)
        self.flow.put(list(map(_extrapolated, self.now, self.before)))
        driver.Run()
        driver.Postprocess()
        driver.Update()
        driver.Monitor(self.step)
        self.before, self.now, self.step = self.now, self.flow.get(), self.step + 1
        view, column = driver.Primitives(), driver.GetPrimitiveIndices()["PRESSURE"]
        return {"pressure": [view.Get(node, column) for node in self.wall], **self.flow.residuals()}


def _extrapolated(now: list[float], before: list[float]) -> list[float]:
    if abs(now[0] - before[0]) > MOST_DENSITY_CHANGE * now[0]:
        return now
    return [2 * new - old for new, old in zip(now, before, strict=True)]


def main() -> None:
    # SU2 prints to the standard output, so that goes to the log and the answers keep the pipe.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    wall = json.loads(sys.stdin.readline())
    march = March(**wall) if wall else None
    print(json.dumps({} if march else steady()), file=answers, flush=True)
    while march and (line := sys.stdin.readline()):
        print(json.dumps(march.advance(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
