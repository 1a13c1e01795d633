"""Any program as a solver."""

import re
from pathlib import Path, PurePath
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PositiveInt,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.plugin.settings import InputPath, Listed

LOG = "output.log"


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error}).") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Pick(Settings):
    """Where one result stands in a text file."""

    file: str = LOG
    """In the folder of the call. Default: what the program prints."""
    after: Words | None = None
    """The words that come just before the number."""
    table: Words | None = None
    """Words from the heading of a table."""
    column: PositiveInt | str | None = None
    """The table's column, counted from 1, or a formula of the columns c1, c2 and so on."""
    pattern: Pattern | None = None
    """A regular expression with a group around the number. A group `name` names entries."""
    take: Literal["first", "last", "min", "max", "abs_max", "sum", "all"] | None = None
    """What to make of several numbers."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if sum(map(bool, (self.after, self.table, self.pattern))) != 1:
            raise ValueError("give one of `after`, `table` and `pattern`.")
        if bool(self.table) != bool(self.column):
            raise ValueError("`table` and `column` go together. Give both.")
        if self.pattern and (p := re.compile(self.pattern)).groups - ("name" in p.groupindex) != 1:
            raise ValueError("`pattern` needs one pair of brackets, around the number.")
        if (file := PurePath(self.file)).anchor or ".." in file.parts:
            raise ValueError("`file` must lie in the folder of the call. Give its name there.")
        return self


Output = Annotated[
    Annotated[Pick, Tag("pick")] | Annotated[str, Tag("formula")],
    Discriminator(lambda given: "formula" if isinstance(given, str) else "pick"),
]


class CommandSettings(Settings):
    command: list[str] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    files: Annotated[list[InputPath], Listed] = Field(default_factory=list)
    """Files and folders that are copied into the folder of every call, each to the same path."""
    templates: Annotated[list[InputPath], Listed] = Field(default_factory=list)
    """Files that are copied likewise, with each {variable} or {formula} filled in."""
    outputs: dict[str, Output] = Field(default_factory=dict)
    """Where each result is printed, or its formula. Without these, outputs.json holds them."""
    version: str = Field("", coerce_numbers_to_str=True)
    """Your word that answers stay the same for as long as this and the named files do."""
    timeout: float | None = Field(None, gt=0)
    """Seconds after which a call is stopped and counts as failed."""
    unavailable: Pattern | None = None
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


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [
        Plugin(
            "command",
            "Any program, through its own input and output files or through JSON.",
            f"{__name__}.solver:CommandSolver",
            CommandSettings,
        )
    ]
