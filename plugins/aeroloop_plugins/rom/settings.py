"""Settings of the reduced-order models."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from aeroloop import Settings


class LinearSettings(Settings):
    rank: Annotated[int, Field(ge=1, le=256)] | None = None
    """POD coordinates to keep. Default: chosen on the validation data."""
    delays: Annotated[int, Field(ge=1, le=32)] | None = None
    """Past snapshots in each step. Default: chosen on the validation data."""


class HybridSettings(Settings):
    preset: Literal["default", "paper"] = "default"
    """`paper` is the published recipe, which takes days without a GPU."""
    steps: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """Optimiser steps in all; with the paper preset, for each network. Default: its own."""
    lstm: bool = True
    """Whether an LSTM corrects the linear step."""
    cnn: bool = True
    """Whether a convolutional decoder draws the field."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    """Where to train: `cpu` or `cuda`. `auto` takes a GPU that works, for the paper preset only."""
    window_batch: Annotated[int, Field(ge=1, le=4096)] = 1
    """Paper preset: windows in each LSTM step. The paper has 1; 224 is far faster."""
    bfloat16: bool = False
    """Paper preset: train the autoencoder in mixed precision, where the processor has it."""

    @model_validator(mode="after")
    def _paper_is_whole(self) -> "HybridSettings":
        if self.preset == "paper" and not (self.lstm and self.cnn):
            raise ValueError("the paper preset needs both networks; leave out `lstm` and `cnn`.")
        return self
