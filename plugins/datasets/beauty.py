from collections.abc import Sequence
from pathlib import Path

import harness
from harness_plugins.datasets.sequences import read


class Beauty(harness.PublicDataset):
    """Amazon Beauty, 5-core, exactly as S3-Rec used it: 198,502 events in order, with no times."""

    name = "beauty"
    credit = "Zhou et al. 2020, from McAuley et al. 2015"
    file = harness.File(
        "Beauty.txt",
        checksum="sha256:226cce9c3105299ca0db9615d7d3fb32b3175e90da43100ae352599f0f0107b8",
        url="https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/"
        "2a81540ae18615d88ef88227b0c066e5b74781e5/data/Beauty.txt",
    )

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        return read(paths)
