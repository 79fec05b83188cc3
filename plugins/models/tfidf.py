import numpy as np

import harness
from harness import param
from harness_plugins.common import content, matrices, neighbours
from harness_plugins.models.item_knn import ItemNeighbours


class TfIdf(ItemNeighbours):
    """Content-based: items are TF-IDF vectors of their descriptions, or else their reviews.

    To rank, it takes the cosine with the mean vector of the user's liked training items. To predict
    a rating, it is item-kNN with the cosine of these vectors.
    """

    name = "tfidf"
    deterministic = True
    needs = content.NEEDS

    class Params(ItemNeighbours.Params):
        like: float | None = param(None, "the least liked rating; by default 4 of 1 to 5")

        search_space = {"k": {"int": [5, 100]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.vectors = content.tfidf(train)
        self.liked = matrices.by_user(train, matrices.likes(train, self.params.like))
        if train.has_ratings:
            self.fit_ratings(train)

    def similarity(self, items: np.ndarray, others: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return neighbours.overlap(self.vectors, items, others, neighbours.DOT)

    def score(self, queries: harness.Queries) -> np.ndarray:
        tastes = content.mean_directions(self.liked[queries.users], self.vectors)
        return np.asarray((self.vectors @ tastes.T).toarray().T)
