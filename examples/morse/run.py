"""scripts/example.sh morse

Streams a noisy tone through a GRU, a frame in each run of the core, and prints the text it hears.
A frame is as long as a dot, so no letter can be told without the state that the core keeps.
"""

import json
from pathlib import Path

import numpy as np

import flow
from morse import signals

MESSAGE = "THE QUICK BROWN FOX"
CALIBRATION_FRAMES = 500


def main() -> None:
    folder, flags = flow.arguments()
    random = np.random.default_rng(1)  # training draws from seed 0
    calibration, _ = signals.draw(random, CALIBRATION_FRAMES)
    frames = signals.sound(random, signals.key(MESSAGE)[0])
    scores = flow.compile_and_simulate(
        Path(__file__).parent,
        calibration[:, None],
        frames[:, None],
        folder,
        ["--state", "h=h_next", *flags],
    )
    cycles = json.loads((folder / "sim/sim.json").read_text())["sample_cycles"]
    print(f"\nThe first of {len(cycles)} frames took {cycles[0]:,} cycles; the last {cycles[-1]:,}")
    print("sent: ", MESSAGE)
    print("heard:", "".join(signals.CLASSES[best] for best in scores.argmax(-1).flat))


if __name__ == "__main__":
    main()
