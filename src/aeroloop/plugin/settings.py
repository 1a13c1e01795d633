"""Typed settings, and messages that say which key is wrong."""

import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Strict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from ..base.errors import InputError, suggest

# Lets one value stand for a list of one.
Listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple | None) else [given])
Number = Annotated[float, Strict()]  # `true` is no number


class Settings(BaseModel):
    """Base of every settings model: frozen, finite, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), known)}")
        return given


class Choice(Settings):
    """A table that names a plugin. Its other keys are that plugin's settings."""

    model_config = ConfigDict(extra="allow")

    plugin: str

    @model_validator(mode="before")
    @classmethod
    def _name_a_function(cls, given: Any) -> Any:
        """From Python, a function may stand where a solver's table does."""
        table = {"function": given} if callable(given) else given
        if isinstance(table, Mapping) and callable(table.get("function")):
            return {**table, "plugin": "function", "table": cls.__name__}
        return given

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    return (folder / path.expanduser()).absolute()


# A path that, when relative, starts from the folder of the study file.
InputPath = Annotated[Path, AfterValidator(_beside_study)]

AnySettings = TypeVar("AnySettings", bound=BaseModel)


def validate(
    model: type[AnySettings], given: Mapping[str, Any], where: str, folder: Path = Path()
) -> AnySettings:
    """Build `model` from `given`, or raise one error that starts with `where` and names the key."""
    try:
        return model.model_validate(given, context={"folder": folder})
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"])
        if fault["type"] == "missing":
            cause = "this key is required; add it."
        elif fault["type"] == "value_error":
            cause = fault["msg"].removeprefix("Value error, ")
        else:
            cause = f"{fault['msg']}, not {reprlib.repr(fault['input'])}."
        raise InputError(": ".join(filter(None, [where, key, cause]))) from None


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """Turn ``{"search.budget": 30}`` into ``{"search": {"budget": 30}}``."""
    tables: dict[str, Any] = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        tables = merged(tables, value)
    return tables


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Lay one set of tables over another, table by table."""
    result = dict(base)
    for key, value in over.items():
        below = result.get(key)
        if isinstance(value, Mapping):
            value = merged(below if isinstance(below, Mapping) else {}, value)
        result[key] = value
    return result
