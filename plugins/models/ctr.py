import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import content, matrices


class Ctr(harness.RatingModel):
    """Collaborative topic regression (Wang and Blei 2011), for ratings.

    With theta_i the LDA topic mix of the item's training reviews (or else its description),
    alternating least squares minimises

        sum over ratings of (r - mu - p_u . q_i)^2 + l2_users |P|^2 + l2_items sum |q_i - theta_i|^2

    so an unrated item has q_i = theta_i. The paper's model is for 0/1 data and counts missing cells
    as weak zeros, which on stars pulls predictions to 0. Here they are left out and the mean is
    taken off, so the paper's settings do not apply. The thesis's eq. 4.9 merges the two lambdas.
    """

    name = "ctr"
    unrated_last = True
    needs = content.NEEDS

    class Params(harness.Params):
        dim: int = param(20, "topics", ge=1, le=1000)
        l2_users: float = param(10.0, "lambda_u", gt=0)
        l2_items: float = param(10.0, "lambda_v", gt=0)
        vocabulary: int = param(2000, "the commonest words are kept", ge=1)
        topic_passes: int = param(5, "of LDA", ge=1)
        epochs: int = param(20, "the most sweeps", ge=1)
        patience: int | None = param(2, "stop after so many with no gain; null runs them all", ge=1)

        search_space = {"l2_users": {"log": [0.1, 100]}, "l2_items": {"log": [1, 300]}}

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, self.mean = self.params, float(train.ratings.mean())
        self.has_user = train.by_user.lengths > 0
        self.item_vectors = self.topics = self.topic_mixes(train, run)
        by_user = matrices.by_user(train, train.ratings - self.mean)
        by_item = by_user.T.tocsr()
        run.train(self, lambda: self.sweep(by_user, by_item), p.epochs, p.patience)

    def topic_mixes(self, train: harness.Interactions, run: harness.Run) -> np.ndarray:
        from sklearn.decomposition import LatentDirichletAllocation
        from sklearn.feature_extraction.text import CountVectorizer

        p = self.params
        words = CountVectorizer(stop_words="english", max_features=p.vocabulary)
        seed = int(run.rng.integers(2**31))
        lda = LatentDirichletAllocation(
            p.dim, max_iter=p.topic_passes, max_doc_update_iter=20, random_state=seed
        )
        return np.asarray(
            lda.fit_transform(words.fit_transform(content.documents(train, reviews_first=True)))
        )

    def sweep(self, by_user: sparse.csr_array, by_item: sparse.csr_array) -> float:
        p, (n_users, n_items), cells = self.params, by_user.shape, matrices.rows_of(by_item)
        users = matrices.ridge_rows(by_user, self.item_vectors, np.full(n_users, p.l2_users))
        unexplained = by_item.copy()
        unexplained.data -= matrices.pair_dots(self.topics, users, cells.rows, cells.values)
        offsets = matrices.ridge_rows(unexplained, users, np.full(n_items, p.l2_items))
        self.user_vectors, self.item_vectors = users, self.topics + offsets
        errors = by_item.data + self.mean - self.predict(cells.values, cells.rows)
        return float(
            errors @ errors + p.l2_users * np.sum(users**2) + p.l2_items * np.sum(offsets**2)
        )

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        estimates = self.mean + matrices.pair_dots(
            self.user_vectors, self.item_vectors, users, items
        )
        return np.where(self.has_user[users], estimates, np.nan)
