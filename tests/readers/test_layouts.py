"""However a log is saved, it gives the clean file's data or a refusal that names the cause."""

import re

import numpy as np
import pytest
from exports import loaded, made_up_log, saved

import harness


@pytest.mark.parametrize("seed", range(30))
def test_one_log_in_many_layouts(seed):
    rng = np.random.default_rng(seed)
    log = made_up_log(rng)
    log.to_csv("clean.csv", index=False)
    _, clean = loaded(path="clean.csv", rating="rating", session="session")
    path, names, settle = saved(log, rng)
    given = {"path": str(path), "rating": names["rating"], "session": names["session"]}
    while True:
        try:
            _, data = loaded(**given)
            break
        except harness.InputError as error:
            option = re.search(r"(?:set|with) '(\w+)'", str(error))
            if not option or option[1] in given or option[1] not in settle:
                raise
            given[option[1]] = settle[option[1]]
    assert data.fingerprint() == clean.fingerprint()
    assert data.dated
