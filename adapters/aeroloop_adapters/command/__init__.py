"""Any program as a solver."""

import re
from pathlib import Path

from pydantic import Field, field_validator

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.plugin.settings import InputPath


class CommandSettings(Settings):
    command: list[str] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    files: list[InputPath] = Field(default_factory=list)
    """Files and folders that are copied into the folder of every call, each to the same path."""
    version: str = Field("", coerce_numbers_to_str=True)
    """Your word that answers stay the same for as long as this and the named files do."""
    timeout: float | None = Field(None, gt=0)
    """Seconds after which a call is stopped and counts as failed."""
    unavailable: str | None = None
    """If a failed call's output ends with a match, the machine is at fault and not the design.

    Default: the usual licence errors.
    """
    base: InputPath = Field(Path(), validate_default=True)
    """Where relative paths in `command` start. Default: the folder of the study file."""

    @field_validator("command", mode="before")
    @classmethod
    def _check_list(cls, given: object) -> object:
        if isinstance(given, str):
            raise ValueError('give a list of words, as in ["python", "solve.py"].')
        return given

    @field_validator("unavailable")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"this is not a regular expression ({error}).") from None
        return pattern


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [
        Plugin(
            "command",
            "Any program that reads inputs.json and writes outputs.json.",
            f"{__name__}.solver:CommandSolver",
            CommandSettings,
        )
    ]
