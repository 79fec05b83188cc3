"""The search behind the models' defaults. It reads validation scores, and never a test score.

Every model gets six trials. A trial's merit is its mean validation NDCG@10 over the datasets,
each as a share of the model's best there.

    python benchmarks/choose_defaults.py [MODEL ...]
"""

import json
import sys
from tempfile import TemporaryDirectory

import pandas as pd

import harness

DATASETS = ("gowalla-small", "completejourney")

# The same four for every trained model. Two more try what is particular to each.
PLAIN = {"lr": 0.01, "l2": 0}
SLOW = {"lr": 0.004, "l2": 0}
PENALISED = {"lr": 0.01, "l2": 1}
STRONGLY_PENALISED = {"lr": 0.01, "l2": 5}


def trained(fixed: dict, *own: dict) -> list[dict]:
    shared = [PLAIN, SLOW, PENALISED, STRONGLY_PENALISED]
    return [fixed | trial for trial in (*shared, *(PLAIN | each for each in own))]


NO_DROPOUT = {"dropout": 0}
DROPOUTS = {"dropout": 0.3}, {"dropout": 0.5, "l2": 1}
TRIALS = {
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
    "bpr": trained({"negatives": 64}, {"negatives": 512}, {"negatives": 512, "l2": 0.2}),
    "fpmc": trained({"negatives": 64}, {"negatives": 512}, {"negatives": 512, "l2": 0.2}),
    "cooccurrence": [{"alpha": a, "beta": b} for a in (0.5, 1) for b in (0, 0.25, 0.5)],
    "session-knn": [{"k": k, "sample": s} for k in (100, 500, 1000) for s in (1000, 5000)],
    "ease": [{"l2": l2, "history_weight": w} for l2 in (30, 300) for w in (0.03, 0.1, 0.3)],
}


def search(models: list[str]) -> pd.DataFrame:
    rows = [
        {"use": model, "label": f"{model} {json.dumps(trial)}", "with": trial}
        for model in models
        for trial in TRIALS[model]
    ]
    experiment = {"task": "session-completion", "metrics": ["ndcg@10"], "models": rows}
    suite = {
        "datasets": {name: {"use": name, "split": "recent-sessions"} for name in DATASETS},
        "experiments": {"search": {"datasets": list(DATASETS), **experiment}},
    }
    with TemporaryDirectory() as out:
        manifest = json.loads((harness.run(suite, out=out).out / "manifest.json").read_text())
    cells = pd.DataFrame(manifest["experiments"]["search"]["cells"])
    scores = cells.pivot(index="model", columns="dataset", values="validation")
    best = scores.groupby(lambda label: label.split()[0]).transform("max")
    return scores.assign(merit=(scores / best).mean(axis=1))


if __name__ == "__main__":
    for model in sys.argv[1:] or TRIALS:
        print(
            search([model]).sort_values("merit", ascending=False).round(4).to_string(), flush=True
        )
