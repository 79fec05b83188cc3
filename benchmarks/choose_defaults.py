"""The search behind the models' defaults. It reads validation scores, and never a test score.

Every model gets six trials. A trial's merit is its validation score (NDCG@10, or RMSE) as a share
of the model's best on that dataset, averaged over the datasets.

    python benchmarks/choose_defaults.py [MODEL ...]
"""

import json
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import harness

# The same four for every trained model. Two more try what is particular to each.
PLAIN = {"lr": 0.025, "l2": 0}
SLOW = {"lr": 0.012, "l2": 0}
PENALISED = {"lr": 0.025, "l2": 1}
STRONGLY_PENALISED = {"lr": 0.025, "l2": 5}


def trained(fixed: dict, *own: dict) -> list[dict]:
    shared = [PLAIN, SLOW, PENALISED, STRONGLY_PENALISED]
    return [fixed | trial for trial in (*shared, *(PLAIN | each for each in own))]


NO_DROPOUT = {"dropout": 0}
DROPOUTS = {"dropout": 0.3}, {"dropout": 0.5, "l2": 1}
SESSION_TRIALS = {
    "das": trained(NO_DROPOUT, *DROPOUTS),
    "shan": trained(NO_DROPOUT, *DROPOUTS),
    "caser": trained(NO_DROPOUT, *DROPOUTS),
    "gru4rec": trained(NO_DROPOUT, *DROPOUTS),
    "narm": trained(NO_DROPOUT, *DROPOUTS),
    "means": trained(NO_DROPOUT, *DROPOUTS),
    "can": trained({"dropout": 0.2}, {"dropout": 0}, {"dropout": 0.5, "l2": 1}),
    "hrm": trained(
        {"dropout": 0, "item_pooling": "max", "user_pooling": "max"},
        {"dropout": 0.3},
        {"item_pooling": "mean", "user_pooling": "mean", "l2": 1},
    ),
    "fossil": trained(
        {"alpha": 0.2, "order": 1}, {"alpha": 0.6}, {"alpha": 0.6, "order": 3, "l2": 1}
    ),
    "bpr": [{"lr": lr, "l2": l2} for lr in (0.02, 0.05) for l2 in (0.001, 0.002, 0.004)],
    "fpmc": trained({"negatives": 64}, {"negatives": 512}, {"negatives": 512, "l2": 0.2}),
    "cooccurrence": [{"alpha": a, "beta": b} for a in (0.5, 1) for b in (0, 0.25, 0.5)],
    "session-knn": [{"k": k, "sample": s} for k in (100, 500, 1000) for s in (1000, 5000)],
    "ease": [{"l2": l2, "history_weight": w} for l2 in (30, 300) for w in (0.03, 0.1, 0.3)],
}
SEQUENCE_TRIALS = {
    "transrec": trained({}, {"lr": 0.05}, {"lr": 0.012, "l2": 0.2}),
    "hiertrans": trained({}, {"lr": 0.05}, {"lr": 0.012, "l2": 0.2}),
    "transe": trained({}, {"lr": 0.05}, {"lr": 0.012, "l2": 0.2}),
    "transfm": trained({}, {"lr": 0.05}, {"lr": 0.012, "l2": 0.2}),
    **{
        name: trained({"dropout": 0.3}, {"lr": 0.012, "dropout": 0.5}, {"lr": 0.004})
        for name in ("sasrec", "bert4rec", "fmlp", "bsarec", "duorec")
    },
}


def grid(**axes: tuple) -> list[dict]:
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


RATING_TRIALS = {
    "apar": grid(l2=(0.1, 0.5, 2), peer_penalty=(0.9, 5)),
    "nmf": grid(l2=(0.1, 0.5, 2), dim=(5, 15)),
    "ctr": grid(l2_users=(1, 10, 30), l2_items=(10, 100)),
    **dict.fromkeys(
        ["mf", "svdpp", "svdpp-integrated"], tuple(grid(l2=(0.04, 0.08, 0.15), dim=(50, 100)))
    ),
    "user-knn": grid(k=(20, 40, 80), shrink=(10, 50)),
    "item-knn": grid(k=(20, 40, 80), shrink=(10, 50)),
}
TOP_N_TRIALS = {
    "rp3beta": grid(alpha=(0.3, 0.6, 1), beta=(0.3, 0.6)),
    "lightgcn": grid(lr=(0.01, 0.03), batch_l2=(1e-4, 1e-3, 1e-2)),
    "mult-vae": grid(lr=(0.001, 0.003), beta=(0.05, 0.2, 0.8)),
    "elsa": grid(lr=(0.03, 0.1), dim=(64, 256, 512)),
    "puresvd": grid(dim=(8, 16, 32, 64, 128, 256)),
    "ials": grid(alpha=(2, 6, 20), l2=(30, 100)),
    "slim": grid(alpha=(0.003, 0.03, 0.3), l1_ratio=(0.001, 0.0001)),
}
VSTAN_TRIALS = [
    {"position": decay, "distance": decay, "shared": decay, "idf": idf}
    for decay in (1, 4, 16)
    for idf in (0, 1)
]

# The task, its metric, the datasets with their split, and the trials.
SEARCHES = [
    (
        "session-completion",
        "ndcg@10",
        ["gowalla-small", "completejourney"],
        "recent-sessions",
        SESSION_TRIALS,
    ),
    ("next-item", "ndcg@10", ["cellphones"], "last-item", SEQUENCE_TRIALS),
    ("next-item", "ndcg@10", ["cellphones", "gowalla-small"], "last-item", {"vstan": VSTAN_TRIALS}),
    ("top-n", "ndcg@10", ["cellphones", "movielens"], "random", TOP_N_TRIALS),
    ("rating", "rmse", ["amazon", "movielens"], "random", RATING_TRIALS),
]


def search(model: str) -> pd.DataFrame:
    task, metric, datasets, split, trials = next(each for each in SEARCHES if model in each[-1])
    if model == "apar":  # MovieLens has nothing from which to tell a personality
        datasets = ["amazon", "simulated"]
    entries = {name: {"use": name, "split": split} for name in datasets}
    entries.get("simulated", {})["with"] = {"ratings": True}
    rows = [{"use": model, "label": json.dumps(trial), "with": trial} for trial in trials[model]]
    experiment = {"datasets": datasets, "task": task, "metrics": [metric], "models": rows}
    with TemporaryDirectory() as out:
        harness.run({"datasets": entries, "experiments": {"search": experiment}}, out=out)
        manifest = json.loads(Path(out, "manifest.json").read_text())
    cells = pd.DataFrame(manifest["experiments"]["search"]["cells"])
    scores = cells.pivot(index="model", columns="dataset", values="validation")
    shares = scores.min() / scores if metric == "rmse" else scores / scores.max()
    return scores.assign(merit=shares.mean(axis=1)).rename_axis(index=model, columns=None)


if __name__ == "__main__":
    for model in sys.argv[1:] or [model for *_, trials in SEARCHES for model in trials]:
        print(search(model).sort_values("merit", ascending=False).round(4).to_string(), flush=True)
