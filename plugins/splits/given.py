import numpy as np

import harness
from harness import Part


class Given(harness.Split):
    """A split that was made elsewhere, and comes as files.

    Give `table` or `sequences` the `path: [train, validation, test]`; or, with `validation: false`,
    `[train, test]`. Events keep the order of their times, or else of the files.
    """

    name = "given"
    cut = "file"

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        parts = [Part.TRAIN, *([Part.VALIDATION] if self.params.validation else []), Part.TEST]
        files = data.side.get("event_file", np.zeros(1)).astype(int)
        if files.max() + 1 != len(parts):
            raise harness.InputError(
                "the split 'given' needs the dataset's 'path' to be [train, validation, test], "
                "or [train, test] with 'validation: false'"
            )
        return np.asarray(np.array(parts)[files])
