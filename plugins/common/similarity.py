"""How `item-knn` and `user-knn` weigh events and choose neighbours, when they rank."""

from typing import Any, Literal

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common import products

K1, B = 1.2, 0.75  # BM25's customary constants


class SimilarityParams(harness.Recipes):
    k: int = param(40, "neighbours", ge=1)
    shrink: float = param(10, "damps a similarity that rests on few events", ge=0)
    similarity: Literal["cosine", "jaccard", "asymmetric"] = param("cosine", "in ranking")
    asymmetry: float = param(0.5, "a, of the asymmetric similarity", ge=0, le=2)
    weighting: Literal["none", "tfidf", "bm25"] = param("none", "of X, in ranking")
    normalise: bool = param(True, "false ranks by the bare product c")
    ties: Literal["popularity", "random"] = param(
        "popularity", "the order of the items that no neighbour reaches"
    )

    published = {"k": 50, "shrink": 100, "ties": "random"}
    search_space = {"k": {"int": [5, 1000]}, "shrink": {"log": [1, 1000]}}


def item_weights(x: sparse.csr_array, params: Any) -> np.ndarray:
    """BM25's discount of an item with many users."""
    counts = x.sum(axis=0)
    if params.weighting != "bm25":
        return np.asarray(np.ones_like(counts))
    return np.asarray((K1 + 1) / (1 + K1 * (1 - B + B * counts / counts.mean())))


def weighted(x: sparse.csr_array, of_items: np.ndarray, params: Any) -> sparse.csr_array:
    """Y. Items are the documents and users the terms, so the IDF belongs to the user."""
    if params.weighting == "none":
        return x
    lengths = np.diff(x.indptr)
    idf = np.log(np.maximum(x.shape[1] / (1 + lengths), 1)).astype(np.float32)
    return sparse.csr_array(
        (idf.repeat(lengths) * of_items[x.indices], x.indices, x.indptr), x.shape
    )


def squares(rows: sparse.csr_array) -> np.ndarray:
    """q, each row's product with itself."""
    return np.asarray(rows.power(2).sum(axis=1))


def neighbours_of(
    rows: sparse.csr_array, others: sparse.csr_array, q: np.ndarray, own: np.ndarray, params: Any
) -> sparse.csr_array:
    """Each row's similarity to the k nearest columns of `others`, whose `squares` are `q`."""
    if not params.normalise:
        return products.nearest(rows, others, params.k, own)
    sizes, jaccard = (squares(rows), q), params.similarity == "jaccard"
    if not jaccard:
        a = params.asymmetry if params.similarity == "asymmetric" else 0.5
        sizes = sizes[0] ** a, np.where(q > 0, q, 1) ** (1 - a)
    return products.nearest(rows, others, params.k, own, sizes, params.shrink, jaccard)


def tie_breaks(train: harness.Interactions, params: Any) -> np.ndarray:
    """A score for each item, too small to outweigh any neighbour."""
    scale = 1e-9 / len(train) * (params.ties == "popularity")
    return np.asarray(scale * train.item_counts(), np.float32)
