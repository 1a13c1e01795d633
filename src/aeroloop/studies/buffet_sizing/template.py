"""What `aeroloop init buffet_sizing` writes."""

import shutil
from pathlib import Path

from ...templates import BUNDLED


def write_template(folder: Path) -> None:
    shutil.copyfile(BUNDLED / "buffet_sizing.toml", folder / "study.toml")
    (folder / "buffet").mkdir()
    shutil.copyfile(BUNDLED / "buffet" / "train.h5", folder / "buffet" / "train.h5")
