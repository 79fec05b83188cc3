"""Facts that several metrics hold a published value to."""

from collections.abc import Iterator

import harness


def never_falls(name: str, claim: harness.Claim) -> Iterator[str]:
    for (other, k), (low, _) in claim.beside.items():
        if other == name and k and claim.k and k < claim.k and claim.high < low:
            yield f"below {name}@{k}"


def fits_the_scale(claim: harness.Claim) -> Iterator[str]:
    if claim.scale and claim.low > (widest := claim.scale[1] - claim.scale[0]):
        yield f"above {widest:g}, the largest error that the rating scale allows"
