"""The true error of saved models beside the one that they expected.

python -m benchmarks.rom_trust MODEL=TEST,TEST...
"""

import sys

import numpy as np

import aeroloop
from aeroloop.learning.fields.scoring import GIVEN, free_run_error, statistics_error
from aeroloop.learning.fields.trust import by_statistics, judged_error


def main(pairs: list[str]) -> None:
    ratios, missed = [], 0
    print("| Model | Test | True | Expected | Doubts |\n|---|---|---|---|---|")
    for path, tests in (pair.split("=") for pair in pairs):
        rom = aeroloop.load_model(path)
        for test in tests.split(","):
            run = rom.adopt(aeroloop.read_run(test))[0]
            answer = rom.predict(run)
            measure = statistics_error if by_statistics(answer) else free_run_error
            true = measure(answer.values["cp"][GIVEN:], run.cp[GIVEN:], rom.upper)
            ratios.append(true / judged_error(answer))
            missed += ratios[-1] > 2 and not answer.doubts
            figures = f"{true:.3f} | {judged_error(answer):.3f} | {len(answer.doubts)}"
            print(f"| {path} | {run.name} | {figures} |")
    near = np.sum(abs(np.log(ratios)) <= np.log(1.5))
    print(f"Within a factor of 1.5: {near} of {len(ratios)}. Over twice, undoubted: {missed}.")
    print(f"True over expected: {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
