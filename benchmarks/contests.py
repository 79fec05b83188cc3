"""Who is compared with whom, at what, and with which settings."""

from dataclasses import dataclass, field, replace
from typing import Any

PACKAGES = {
    "recbole": ["recbole==1.2.1", "numpy<2", "pandas<2.2", "scipy<1.12", "setuptools<80"],
    "rectools": ["rectools[torch]==0.19.0"],
    "implicit": ["implicit==0.7.3"],
    "irspack": ["irspack==0.5.2"],
    "similaripy": ["similaripy==0.7.0"],
    "cornac": ["cornac==3.4.0"],
    "surprise": ["scikit-surprise==1.1.5", "pandas"],
}

# The first of each was profiled. The second is there to show what the profiling did not see.
SEQUENCES = "gowalla-small", "movielens"
PURCHASES = "beauty", "cellphones"
RATINGS = "movielens-ratings", "simulated-ratings"


@dataclass(frozen=True)
class Entrant:
    side: str
    model: str
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Contest:
    title: str
    work: str  # a function of each side
    data: str
    ours: Entrant
    peers: list[Entrant]
    goal: float = 2


def ours(model: str, **settings: Any) -> Entrant:
    return Entrant("harness", model, settings)


def peer(side: str, model: str, **settings: Any) -> Entrant:
    return Entrant(side, model, settings)


# RecBole's defaults, in our words. Our GRU4Rec has one size, so it gets RecBole's larger.
ADAM = {"dim": 64, "batch_size": 2048, "lr": 0.001, "dense_lr_ratio": 1.0, "l2": 0.0}
FULL_SOFTMAX = ADAM | {"negatives": 10**9}
ONE_NEGATIVE = ADAM | {"negatives": 1, "shared_negatives": False}
MAX_POOLING = {"item_pooling": "max", "user_pooling": "max", "item_bias": False}
SMALL_SASREC = {"n_factors": 64, "session_max_len": 50, "n_heads": 2, "dropout_rate": 0.2}
EPOCHS = [
    (ours("shan", **FULL_SOFTMAX, item_bias=False), peer("recbole", "SHAN")),
    (ours("hrm", **FULL_SOFTMAX, **MAX_POOLING, dropout=0.2), peer("recbole", "HRM")),
    (ours("fossil", **FULL_SOFTMAX), peer("recbole", "FOSSIL")),
    (ours("caser", **FULL_SOFTMAX, length=50, horizontal=8, dropout=0.4), peer("recbole", "Caser")),
    (
        ours("gru4rec", **FULL_SOFTMAX | {"dim": 128}, length=50, dropout=0.3),
        peer("recbole", "GRU4Rec"),
    ),
    (
        ours("narm", **FULL_SOFTMAX, hidden=128, length=50, item_dropout=0.25, dropout=0.5),
        peer("recbole", "NARM"),
    ),
    (
        ours("sasrec", **FULL_SOFTMAX, heads=2, dropout=0.2),
        peer("rectools", "SASRec", **SMALL_SASREC),
    ),
    (ours("fpmc", **ONE_NEGATIVE), peer("recbole", "FPMC")),
    (ours("transrec", **ONE_NEGATIVE), peer("recbole", "TransRec")),
]

BPR = ours("bpr", dim=64, negatives=1, epochs=100, lr=0.01, l2=0.01, item_bias=True, patience=None)
BPR_PEERS = [
    peer("implicit", "BPR", factors=64, iterations=100, random_state=0),
    peer("cornac", "BPR", k=64, max_iter=100, learning_rate=0.01, seed=0),
]
MF_PEERS = [
    peer("cornac", "MF", k=100, max_iter=20, learning_rate=0.005, seed=0),
    peer("surprise", "SVD", random_state=0),
]
BIAS_PEERS = [
    peer("surprise", "BaselineOnly", verbose=False),
    peer("cornac", "BaselineOnly", max_iter=10, seed=0),
]


def _neighbours(user_based: bool) -> list[Entrant]:
    options = {"name": "pearson", "user_based": user_based}
    return [
        peer("surprise", "KNNWithMeans", k=40, sim_options=options, verbose=False),
        peer("cornac", "UserKNN" if user_based else "ItemKNN", k=40, similarity="pearson", seed=0),
    ]


# The title, the work, the two sides, and the goal.
RATING_MODELS = [
    ("mf, 20 epochs", "fit", ours("mf", recipe="published"), MF_PEERS, 2),
    (
        "svdpp, 20 epochs",
        "fit",
        ours("svdpp", recipe="published"),
        [peer("surprise", "SVDpp", random_state=0, cache_ratings=True)],
        10,
    ),
    (
        "nmf, 50 epochs",
        "fit",
        ours("nmf", recipe="published"),
        [peer("surprise", "NMF", random_state=0), peer("cornac", "NMF", seed=0)],
        2,
    ),
    ("biases, 10 sweeps", "fit", ours("biases"), BIAS_PEERS, 2),
    ("user-knn, with predictions", "fit_and_predict", ours("user-knn"), _neighbours(True), 2),
    ("item-knn, with predictions", "fit_and_predict", ours("item-knn"), _neighbours(False), 2),
]

COSINE = {"k": 200, "shrink": 0}
WALK = {"alpha": 1.0, "beta": 0.5}
NET = {"alpha": 0.003, "l1_ratio": 0.001}
IALS = {"n_components": 64, "train_epochs": 15, "alpha0": 0.05, "reg": 1.5, "nu": 0}  # ours, / 20
# Ours, and then every peer that has the model.
RANKERS = {
    "item-knn, 200 neighbours": [
        ours("item-knn", **COSINE),
        peer("implicit", "Cosine", K=200),
        peer("irspack", "CosineKNNRecommender", top_k=200, normalize=True),
        peer("similaripy", "cosine", **COSINE),
    ],
    "user-knn, 200 neighbours": [
        ours("user-knn", **COSINE),
        peer("irspack", "CosineUserKNNRecommender", top_k=200),
        peer("similaripy", "user-cosine", **COSINE),
    ],
    "rp3beta, 200 neighbours": [
        ours("rp3beta", k=200, **WALK),
        peer("irspack", "RP3betaRecommender", top_k=200, **WALK),
        peer("similaripy", "rp3beta", k=200, **WALK),
    ],
    "puresvd, 64 factors": [
        ours("puresvd", dim=64, rounds=5),
        peer("irspack", "TruncatedSVDRecommender", n_components=64),
    ],
    "ials, 64 factors, 15 epochs": [
        ours("ials", dim=64, epochs=15, alpha=20, l2=30),
        peer("implicit", "ALS", factors=64, iterations=15, alpha=21, regularization=30),
        peer("irspack", "IALSRecommender", **IALS, loss_type="ORIGINAL"),
    ],
    "slim": [ours("slim", k=500, **NET), peer("irspack", "SLIMRecommender", top_k=500, **NET)],
    "ease": [ours("ease", l2=300), peer("irspack", "DenseSLIMRecommender", reg=300)],
}

SAME_WORK = [
    *(
        Contest(title, "fit_and_rank", data, mine, theirs)
        for data in ("movielens", "beauty")
        for title, (mine, *theirs) in RANKERS.items()
    ),
    *(
        Contest(f"{mine.model}, an epoch", "epoch", data, mine, [theirs])
        for data in SEQUENCES
        for mine, theirs in EPOCHS
    ),
    *(Contest("bpr, 100 epochs", "fit", data, BPR, BPR_PEERS) for data in PURCHASES),
    *(
        Contest(title, work, data, mine, theirs, goal)
        for data in RATINGS
        for title, work, mine, theirs, goal in RATING_MODELS
    ),
    *(
        Contest("top 10 for every user", "lists", data, ours("bpr"), [peer("implicit", "BPR")])
        for data in PURCHASES
    ),
    Contest("transrec, ranking", "rank", SEQUENCES[0], EPOCHS[-1][0], [EPOCHS[-1][1]]),
    *(
        Contest("reading and splitting", "load", data, ours("top"), [peer("recbole", "HRM")])
        for data in SEQUENCES
    ),
]

# Both sides with their defaults.
SAME_ACCURACY = [
    Contest(mine.model, "epoch", SEQUENCES[0], ours(mine.model), [replace(theirs, settings={})], 10)
    for mine, theirs in EPOCHS[:7]
]
