"""A fitted model as plain data, and back."""

from dataclasses import fields, is_dataclass
from typing import Any

from .blend import Blend
from .curved_law import CurvedLaw
from .ensemble import Ensemble
from .kriging_model import Form, KrigingModel
from .polynomials import Aliases, ExactLaw
from .scales import InputScale, OutputScale
from .soft_minimum import SoftMinimum
from .trees import Trees

# What the file format calls each part, and those fields that it calls otherwise than the code.
TAGS: dict[type, str] = {
    Aliases: "Aliases",
    Blend: "Blend",
    CurvedLaw: "CurvedLaw",
    Ensemble: "Committee",
    ExactLaw: "Polynomial",
    Form: "Recipe",
    InputScale: "InputScale",
    KrigingModel: "Response",
    OutputScale: "OutputScale",
    SoftMinimum: "Envelope",
    Trees: "Trees",
}
KEYS = {"form": "recipe", "minimum": "envelope"}
PARTS = {tag: part for part, tag in TAGS.items()}
FIELDS = {key: name for name, key in KEYS.items()}


def as_tree(part: Any) -> Any:
    if is_dataclass(part):
        names = (field.name for field in fields(part))
        content = {KEYS.get(name, name): as_tree(getattr(part, name)) for name in names}
        return {"part": TAGS[type(part)], "content": content}
    return [as_tree(item) for item in part] if isinstance(part, list | tuple) else part


def from_tree(tree: Any) -> Any:
    if isinstance(tree, dict):
        content = {FIELDS.get(key, key): from_tree(item) for key, item in tree["content"].items()}
        return PARTS[tree["part"]](**content)
    return [from_tree(item) for item in tree] if isinstance(tree, list) else tree
