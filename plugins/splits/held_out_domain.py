import numpy as np

import harness
from harness import Part, param
from harness_plugins.steps.domain import in_domain


class HeldOutDomain(harness.Split):
    """Cross-domain: test users are known only by what they rated in other domains.

    Users who have events both in the domain and outside it are dealt into k folds. A fold's events
    in the domain are the test data. Those of a tenth of the other users are validation data, and
    a model is trained again with them for the test.
    """

    name = "held-out-domain"

    class Params(harness.Split.Params):
        domain: str
        k: int = param(5, "folds of users", ge=2, le=1000)

    @property
    def n_folds(self) -> int:
        return int(self.params.k)

    @property
    def refits(self) -> bool:
        return True

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        inside = in_domain(data, self.params.domain)
        users = rng.permutation(np.intersect1d(data.users[inside], data.users[~inside]))
        part_of_user = np.full(data.n_users, Part.TRAIN)
        part_of_user[users[fold :: self.params.k]] = Part.TEST
        if self.params.validation:
            part_of_user[users[part_of_user[users] == Part.TRAIN][::10]] = Part.VALIDATION
        return np.where(inside, part_of_user[data.users], Part.TRAIN)
