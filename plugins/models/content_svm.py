from collections.abc import Set

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import content, matrices, neighbours
from harness_plugins.common.profiles import ProfileParams, item_profiles


class ContentSvm(harness.RatingModel):
    """A like/dislike classifier for each user, on TF-IDF vectors of the items (Alharthi 2015).

    It is a linear SVM with balanced classes, and `profiles` appends the 15 values of
    `ipp-proportion`. A user with likes alone scores the cosine with their mean vector, and one with
    dislikes alone minus that. Decision values are not ratings: it has a ROC-AUC, and no MAE.
    """

    name = "content-svm"
    unrated_last = True
    deterministic = True
    on_scale = False

    class Params(ProfileParams):
        profiles: bool = param(False, "append each item's personality profile")
        c: float = param(1.0, "the weight of the hinge loss", gt=0)

        search_space = {"c": {"log": [0.01, 100]}}

    def needed(self) -> Set[str]:
        return content.NEEDS | (self.params.needs if self.params.profiles else set())

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        from sklearn.svm import SVC

        p, self.vectors = self.params, content.tfidf(train)
        # For each rating, its label at first, and then the weight of its item's vector.
        self.duals = matrices.by_user(train, np.where(matrices.likes(train, p.like), 1.0, -1.0))
        self.profiles, rated_profiles = np.zeros((train.n_items, 0)), np.zeros((self.duals.nnz, 0))
        if p.profiles:
            self.profiles, rated_profiles = item_profiles(train, p, run, "proportion")
        self.profile_weights = np.zeros((train.n_users, self.profiles.shape[1]))
        self.bias = np.where(train.by_user.lengths > 0, 0.0, np.nan)
        for user in np.flatnonzero(train.by_user.lengths):
            own = slice(*self.duals.indptr[user : user + 2])
            labels, extra = self.duals.data[own], rated_profiles[own]
            x = self.vectors[self.duals.indices[own]]
            gram = (x @ x.T).toarray()
            if np.ptp(labels) == 0:
                labels /= np.sqrt(gram.sum()) or 1
                continue
            svm = SVC(C=p.c, kernel="precomputed", class_weight="balanced")
            svm.fit(gram + extra @ extra.T, labels)
            labels[:] = 0
            labels[svm.support_] = svm.dual_coef_[0]
            self.profile_weights[user], self.bias[user] = labels @ extra, svm.intercept_[0]

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        decisions = self.bias[users] + matrices.pair_dots(
            self.profile_weights, self.profiles, users, items
        )
        for pairs in np.array_split(np.argsort(users, kind="stable"), len(users) // 4096 + 1):
            distinct, rows = np.unique(users[pairs], return_inverse=True)
            weights = self.duals[distinct] @ self.vectors
            both = sparse.vstack([self.vectors[items[pairs]], weights], format="csr")
            own = np.arange(len(pairs))
            decisions[pairs] += neighbours.overlap(both, len(pairs) + rows, own, neighbours.DOT)
        return np.asarray(decisions)
