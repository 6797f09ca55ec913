"""Macenko's normalisation of real tiles, against torchstain."""

import harness

MOST_DEGREES = 1.0


def rows(folder, large):
    theirs, own = harness.call("sides.stain:measure", peer=["torchstain==1.4.1"], threads=1).value
    for scope, (ours, angles) in own.items():
        answers = harness.agree("stains, in degrees,", angles, 0, MOST_DEGREES)
        title = f"128 tiles, stains estimated for {scope}"
        yield harness.Row(title, "library", "torchstain", theirs, ours, None, answers)


if __name__ == "__main__":
    harness.main(rows)
