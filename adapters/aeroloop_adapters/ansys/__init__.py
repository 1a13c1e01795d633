"""ANSYS Mechanical APDL as a solver, run by PyMAPDL or in batch."""

import os
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aeroloop.plugin.hookspecs import Plugin, hookimpl
from aeroloop.plugin.settings import InputPath, Listed

from ..fe.source import ProgramSettings


class MapdlSettings(ProgramSettings):
    refinement: float = Field(2, ge=1, le=10)
    """Multiplies mesh.density, because eight-node shells need a finer mesh than shell_fe."""
    mapdl_executable: InputPath | None = None
    """The MAPDL to launch. By default the newest that is installed."""
    cores: int = Field(2, ge=1)
    licence: str | None = None
    """A licence feature to ask for, such as "meba"."""
    host: str | None = None
    port: int | None = Field(None, ge=1, le=65535)
    """With `host` or `port`, a running MAPDL is used and none is launched."""
    transport: Literal["uds", "wnua", "mtls", "insecure"] | None = None
    """By default the secure local one: wnua on Windows, and uds elsewhere."""
    certs_dir: InputPath | None = None
    uds_dir: InputPath | None = None
    start_timeout: int = Field(120, ge=5)
    """Seconds to wait for MAPDL to start or answer."""
    batch: InputPath | None = None
    """A folder in which to leave the deck, and later to find its results. Needs no PyMAPDL."""
    script: InputPath | None = None
    """Your own parametric APDL script, in place of the shell model."""
    outputs: Annotated[list[str], Listed] = Field(default_factory=list)
    """The script's parameters that are read back."""
    files: Annotated[list[InputPath], Listed] = Field(default_factory=list)
    """Meshes and macros that the script reads. Each is put in MAPDL's working folder."""
    version: str = Field("", coerce_numbers_to_str=True)
    """Your word that the script's answers stay the same for as long as this and its files do."""

    @property
    def connects(self) -> bool:
        return bool(self.host or self.port)

    @property
    def transport_mode(self) -> str:
        return self.transport or ("wnua" if os.name == "nt" else "uds")

    @model_validator(mode="after")
    def _has_one_way_to_run(self) -> Self:
        if sum(map(bool, (self.batch, self.connects, self.mapdl_executable))) > 1:
            raise ValueError("give only one of batch, mapdl_executable, and host or port.")
        if bool(self.script) != bool(self.outputs) or (self.files and not self.script):
            raise ValueError("give both `script` and `outputs`, the parameters to read back.")
        if len({path.name for path in self.files}) < len(self.files):
            raise ValueError("two of `files` have the same name. Rename one.")
        local = self.host in (None, "localhost", "127.0.0.1")
        if not local and self.transport not in ("mtls", "insecure"):
            raise ValueError(
                'another host needs transport = "mtls" with certs_dir; or "insecure", which lets '
                "anyone who reaches the port run commands there."
            )
        return self


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    summary = "A shell model or your own script on ANSYS Mechanical APDL."
    return [Plugin("mapdl", summary, f"{__name__}.solver:mapdl_solver", MapdlSettings)]
