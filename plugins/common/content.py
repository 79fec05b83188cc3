"""What is known of an item in words: its own description, or its training reviews."""

from scipy import sparse

import harness

NEEDS = frozenset({"item_text|event_text"})


def documents(train: harness.Interactions, *, reviews_first: bool = False) -> list[str]:
    """One source for each item, or else the other: reviews would drown a description."""
    descriptions = train.side.get("item_text", [""] * train.n_items)
    reviews: list[list[str]] = [[] for _ in descriptions]
    for item, review in zip(train.items.tolist(), train.side.get("event_text", ()), strict=False):
        reviews[item].append(review)
    sources = zip(descriptions, (" ".join(each).strip() for each in reviews), strict=True)
    return [(said or own) if reviews_first else (own or said) for own, said in sources]


def tfidf(train: harness.Interactions) -> sparse.csr_array:
    """Items x words: count times ln((1 + n) / (1 + df)) + 1, each row of unit length."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return sparse.csr_array(TfidfVectorizer(stop_words="english").fit_transform(documents(train)))


def mean_directions(weights: sparse.csr_array, vectors: sparse.csr_array) -> sparse.csr_array:
    """Each row's weighted sum of the vectors, scaled to unit length."""
    from sklearn.preprocessing import normalize

    return sparse.csr_array(normalize(weights @ vectors))
