"""Refuses a mesh that cannot fit in memory, before the system or the factorisation ends the run."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from aeroloop import InputError

# At the peak of one analysis. Meshes of 9,000 to 60,000 nodes take 42 to 47 kB a node.
BYTES_PER_NODE = 50_000
REMEDY = "Use a coarser mesh (mesh.density), fewer workers, or a machine with more memory."


def check_memory(nodes: int) -> None:
    process, free = psutil.Process(), psutil.virtual_memory().available
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, limit - process.memory_info().vms)
    if nodes * BYTES_PER_NODE > free:
        raise InputError(
            f"Not enough memory: a mesh of {nodes:,} nodes needs about "
            f"{nodes * BYTES_PER_NODE / 1e9:.2g} GB, and {free / 1e9:.2g} GB are free. {REMEDY}"
        )


@contextmanager
def out_of_memory_explained() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"The analysis ran out of memory. {REMEDY}") from None
