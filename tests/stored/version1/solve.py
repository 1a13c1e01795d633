"""The lightest bar has a mass of 2 sqrt(6). Each call is noted in the file $CALLS."""

import json
import os
import sys
from pathlib import Path


def bar(design):
    log = Path(os.environ["CALLS"])
    if len(log.read_text().splitlines()) == int(os.environ.get("LICENCES", "-1")):
        return None
    with log.open("a") as file:
        print(json.dumps(design), file=file)
    return {"mass": design["a"] + 2 * design["b"], "stiffness": design["a"] * design["b"]}


if __name__ == "__main__":
    outputs = bar(json.loads(Path("inputs.json").read_text())) or sys.exit(75)
    Path("outputs.json").write_text(json.dumps(outputs))
