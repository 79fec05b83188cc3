"""Writes what a release stores, as a zip for `test_stored.py`: `python record.py format-N.zip`.

Run it with the release that raised the format, and never again. It uses the public API alone.
"""

import json
import shutil
import sys
from contextlib import chdir
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import harness

TINY = {"dim": 4, "epochs": 2, "topics": 3, "filters": 4, "query_dim": 4, "hidden": 4}
SHOP = {"users": 30, "items": 20, "categories": 4, "sessions_per_user": 4, "follows": 0.3}
DATASET = {
    "use": "simulated",
    "with": SHOP | {"ratings": True, "questionnaire": True},
    "split": "last-session",
}
SUITE = {
    "seeds": [0, 1, 2],
    "datasets": {"shop": DATASET, "reviews": DATASET | {"split": "folds"}},
    "experiments": {
        "ranking": {
            "datasets": ["shop"],
            "task": "session-completion",
            "models": ["top", "random", {"use": "cooccurrence", "grid": {"beta": [0, 1]}}],
            "metrics": ["recall@5", "auc"],
            "slices": ["repeat"],
            "figure": "model",
        },
        "rating": {
            "datasets": ["reviews"],
            "task": "rating",
            "models": ["global-mean", {"use": "user-mean", "label": "=mean"}],
            "metrics": ["rmse"],
        },
    },
}


def answers(model):
    """Its scores in a session and outside one, and its ratings if it predicts any."""
    pasts = [[[1, 2], [3]], [[4, 5, 6]], []]
    within = harness.Queries.from_lists([0, 1, 2], pasts, [[7, 8], [9], [1]], SHOP["items"])
    between = harness.Queries.from_lists([0, 1, 2], pasts, [[3], [4, 5, 6], []], SHOP["items"])
    between = harness.Queries(**vars(between) | {"in_session": False})
    found = {"within": model.score(within), "between": model.score(between)}
    if isinstance(model, harness.RatingModel) and model.serves("rating"):
        found["ratings"] = model.predict(np.arange(20), np.arange(20)[::-1].copy())
    return found


def external_queries():
    return harness.Queries.from_lists([0], [[[1, 2]]], [[3]], 5)


def save_model(name, plugin):
    params = {key: value for key, value in TINY.items() if key in plugin.Params.model_fields}
    if name == "hybrid":
        params = {"models": [{"use": "shan", "with": {"dim": 4, "epochs": 2}}, "cooccurrence"]}
    task = "session-completion" if issubclass(plugin, harness.Ranker) else "rating"
    experiment = {"datasets": ["shop"], "task": task, "models": [{"use": name, "with": params}]}
    experiment["metrics"] = ["rmse" if task == "rating" else "auc"]
    suite = {"datasets": {"shop": DATASET}, "experiments": {"main": experiment}}
    folder = harness.fit(suite, name, Path("models", name), jobs=1, no_cache=True)
    np.savez(folder / "answers.npz", **answers(harness.load(folder).model))


def save_external(plugin):
    """It answers one split's queries alone, so it has no `fit` on all the data."""
    ids = np.array(list("abcde"), object)
    one = np.zeros(1, int)
    train = harness.Interactions(one, one, one, np.arange(2), ids[:1], ids)
    [query] = external_queries().keys()
    lines = [f"{query} Q0 {item} 1 {n} {train.fingerprint()}\n" for n, item in enumerate("eb")]
    Path("rival.run").write_text("".join(lines))
    model = plugin(run="rival.run")
    model.fit(train, harness.Run())
    model.params = model.params.model_copy(update={"run": Path("rival.run")})
    model.save(Path("external.npz"))
    np.save("external.npy", model.score(external_queries()))


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with TemporaryDirectory() as scratch, chdir(scratch):
        for point in entry_points(group="harness.models"):
            if point.name == "external":
                save_external(point.load())
            else:
                save_model(point.name, point.load())
        Path("suite.yaml").write_text(json.dumps(SUITE))
        harness.run("suite.yaml", pin=True, out="out", trec=True, jobs=1, no_cache=True)
        shutil.make_archive(str(target.with_suffix("")), "zip")
