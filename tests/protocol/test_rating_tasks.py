"""The tasks `rating` and `top-n`, and their splits and metrics."""

import sys
import tracemalloc
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import (
    choice,
    cli,
    events_of,
    lists,
    plugin,
    prepared,
    run,
    split_with,
    suite,
    value,
    write,
)

import harness
from harness import Part
from harness.engine.rate import rate
from harness.plugin.metric import Measure
from harness.protocol.rules import Rules
from harness.protocol.splitting import split_by_parts

WORLD = {"users": 80, "items": 60, "ratings": True, "domains": 2}


@pytest.fixture
def data():
    whole = prepared("simulated", **WORLD).data
    return whole.keep(whole.by_user.is_last())


def rating_suite(**experiment):
    experiment = {"task": "rating", "metrics": ["rmse"], "models": ["biases"]} | experiment
    return suite({"with": WORLD, "split": "random"}, **experiment)


def parts_of(data, split, fold=0, **params):
    return choice("split", split, **params).build().assign(data, np.random.default_rng(0), fold)


def test_metrics_equal_scikit_learn(data):
    eval_set = split_with(data, "random", "rating").test
    predictions = rate(
        (eval_set.ratings + np.random.default_rng(0).normal(size=len(eval_set))).round(1),
        eval_set,
        True,
    )
    for name, expected in {
        "mae": metrics.mean_absolute_error(eval_set.ratings, predictions.values),
        "rmse": metrics.root_mean_squared_error(eval_set.ratings, predictions.values),
        "roc-auc": metrics.roc_auc_score(eval_set.ratings >= 4, predictions.values),
    }.items():
        assert Measure.parse(name).of(predictions) == pytest.approx(expected)


def test_the_latest_rating_counts_and_a_missing_estimate_falls_back_in_order():
    write("train.csv", "user,item,time,stars\nu,a,1,1\nu,a,2,5\nu,b,3,4\nv,b,1,2\nv,c,1,3\n")
    write("test.csv", 'user,item,time,stars\nu,new,9,4\nw,b,9,4\nw,new,9,"4,0"\nv,c,9,4\n')
    data = prepared("table", path=["train.csv", "test.csv"], rating="stars").data
    split_data = split_with(data, "given", "rating", validation=False)
    # A rating after the cut replaces none before it.
    assert (split_data.superseded, sorted(split_data.train.ratings)) == (1, [2, 3, 4, 5])
    pairs = zip(
        data.user_ids[split_data.test.users], data.item_ids[split_data.test.items], strict=True
    )
    predicted = rate(np.full(4, np.nan), split_data.test, True).values
    assert dict(zip(pairs, predicted, strict=True)) == pytest.approx(
        {("u", "new"): 4.5, ("v", "c"): 2.5, ("w", "b"): 3, ("w", "new"): 3.5}
    )
    assert rate(np.array([-9, 9, 3, np.nan]), split_data.test, True).values[:3].tolist() == [
        2,
        5,
        3,
    ]


def test_a_table_says_what_fell_back_and_leaves_blank_what_is_no_rating():
    models = ["user-knn", "content-svm", "global-mean"]
    write("s.yaml", repr(rating_suite(models=models, metrics=["mae", "roc-auc", "fallback"])))
    done = cli("run", "s.yaml", "--jobs", 1)
    results = pd.read_csv("results/s/results.csv").set_index(["model", "metric"])["value"]
    assert f"fell back to a mean: user-knn {results['user-knn', 'fallback']:.1%}" in done.stdout
    assert ["content-svm", "-"] in [line.split()[:2] for line in done.stdout.splitlines()]
    assert results["global-mean", "roc-auc"] == 0.5 != results["content-svm", "roc-auc"]
    assert ("content-svm", "mae") not in results


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ["das"]}, "'das' cannot do the task 'rating'"),
        ({"models": [{"use": "hybrid", "with": {"models": ["mf", "top"]}}]}, "cannot do the task"),
        ({"metrics": ["recall@5"]}, "'recall' cannot measure the task 'rating'"),
        ({"task": "top-n"}, "'rmse' cannot measure the task 'top-n'"),
        ({"exclude": "history"}, "'exclude' has no use in the task 'rating'"),
        ({"slices": ["repeat"]}, "ratings cannot be sliced by repeat"),
    ],
)
def test_what_does_not_fit_the_task_is_refused(change, message):
    with pytest.raises(harness.InputError, match=message):
        run(rating_suite(**change))


@pytest.mark.parametrize(
    ("model", "rating", "message"),
    [
        ("apar", "r", "'apar' needs user_traits or event_text, which 'toy' lacks"),
        ("tfidf", "r", "'tfidf' needs item_text or event_text"),
        ("random", None, "the task 'rating' needs ratings"),
    ],
)
def test_missing_side_data_is_named_before_any_training(model, rating, message):
    write("log.csv", "user,item,time,r\n" + "".join(f"{n % 7},{n},{n},3\n" for n in range(50)))
    dataset = {"use": "table", "with": {"path": "log.csv", "rating": rating}, "split": "random"}
    with pytest.raises(harness.InputError, match=message):
        run(suite(dataset, task="rating", metrics=["mae"], models=[model]))
    assert not Path("cache/cells").exists()


@pytest.mark.parametrize(
    "name", ["apar", "ctr", "hu", "twin", "tfidf", "ipp-proportion", "content-svm", "svdpp"]
)
def test_changing_a_test_reviews_text_votes_or_rating_changes_no_prediction(data, name):
    parts, changes = (
        parts_of(data, "random"),
        {"event_text": "hate", "event_helpfulness": 1, "event_rating": 9},
    )
    changed = {
        key: np.where(parts == Part.TEST, new, data.side[key]) for key, new in changes.items()
    }
    predictions = []
    for each in (data, replace(data, side={**data.side, **changed})):
        split_data, model = (
            split_by_parts(each, parts, Rules("rating", "none"), refit=True),
            plugin("model", name)(),
        )
        model.fit(model.view(split_data.refit), harness.Run("rating", choices={"epochs": 3}))
        predictions.append(
            rate(
                model.predict(split_data.test.users, split_data.test.items), split_data.test, True
            ).values
        )
    assert np.array_equal(*predictions)


def test_a_refit_trains_on_all_the_training_share_for_the_epochs_that_validation_chose():
    write(
        "probe.py",
        """
        import numpy as np
        import harness

        fits = []

        class Peaks(harness.RatingModel):
            name = "peaks"

            def fit(self, train, run):
                self.mean, self.done = train.ratings.mean(), 0
                run.train(self, self.epoch, epochs=50, patience=2)
                fits.append((len(train), run.can_validate, len(run.epochs), self.done))

            def epoch(self):
                self.done += 1
                return 0.0

            def predict(self, users, items):
                return np.full(len(users), self.mean + 0.5 * (self.done - 3))
        """,
    )
    outcome = run(rating_suite(models=["peaks"]), plugins=["probe.py"])
    (first, *stopped), (second, *refitted) = sys.modules["harness_file_probe"].fits
    total = len({event[:2] for event in events_of(prepared("simulated", **WORLD).data)})
    assert (first / total, second / total) == pytest.approx((0.72, 0.8), abs=0.001)
    assert (stopped, refitted) == ([True, 5, 3], [False, 3, 3])
    assert outcome.timings["epochs"].tolist() == [3]


def test_hybrid_keeps_its_weights_and_its_parts_epochs_through_a_refit():
    hybrid = {"use": "hybrid", "with": {"models": ["mf", "random"]}}
    outcome = run(rating_suite(models=["mf", hybrid]))
    assert value(outcome, "hybrid", "rmse") == pytest.approx(value(outcome, "mf", "rmse"), abs=0.01)


def test_folds_test_everything_once_and_repeats_differ(data):
    tested = [parts_of(data, "folds", fold, k=4) == Part.TEST for fold in range(4)]
    assert (np.sum(tested, axis=0) == 1).all()
    assert np.mean(tested, axis=1) == pytest.approx(0.25, abs=0.001)
    first, second = (
        parts_of(data, "random", fold, test=0.3, repeats=2) == Part.TEST for fold in (0, 1)
    )
    assert (first.mean(), (first & second).mean()) == pytest.approx((0.3, 0.09), abs=0.02)
    by_session = data.sessions.holding(parts_of(data, "random", unit="session"))
    assert {len(set(row)) for row in lists(by_session)} == {1}


def test_a_held_out_domain_is_unknown_for_its_test_users(data):
    inside = data.side["item_domain"][data.items] == "1"
    tested = np.zeros(len(data), int)
    for fold in range(5):
        parts = parts_of(data, "held-out-domain", fold, domain="1")
        users = set(data.users[parts == Part.TEST])
        assert users.isdisjoint(data.users[inside & (parts != Part.TEST)])
        assert users <= set(data.users[~inside & (parts == Part.TRAIN)])
        tested += parts == Part.TEST
    assert np.array_equal(tested, inside & np.isin(data.users, data.users[~inside]))
    with pytest.raises(harness.InputError, match="no domain 'books'; it has 0, 1"):
        parts_of(data, "held-out-domain", domain="books")


@pytest.mark.parametrize("degree", [0, 0.2, 0.4, 0.6, 0.8, 1])
def test_a_dsw_n_fci_set_measures_at_the_degree_asked_for(degree):
    data = prepared("simulated", ratings=True, users=400, items=200).data
    split_data = split_with(data, "dsw-n-fci", "rating", degree=degree, users=100)
    baskets = [items for items in lists(split_data.train.by_user) if items]
    raters = Counter(item for items in baskets for item in items)
    assert np.mean(
        [all(raters[item] == 1 for item in items) for items in baskets]
    ) == pytest.approx(degree)
    assert {len(items) for items in baskets} == {3}
    assert len(baskets) == 100 if degree <= 0.4 else len(baskets) <= 200 / 3 / degree  # fewer users
    assert set(split_data.test.items) <= set(raters)
    assert split_data.test.history_lengths.min() == 3


def test_top_n_asks_each_user_once_for_their_liked_test_items(data):
    parts = parts_of(data, "random")
    test = split_by_parts(data, parts, Rules("top-n", "history", relevant=5)).test
    wanted = (parts == Part.TEST) & (data.ratings == 5)
    assert test.queries.users.tolist() == sorted(set(data.users[wanted]))
    for q, user in enumerate(test.queries.users):
        assert test.targets[q].tolist() == data.items[wanted & (data.users == user)].tolist()
        assert (
            test.excluded[q].tolist()
            == data.items[(parts != Part.TEST) & (data.users == user)].tolist()
        )


def test_a_rating_model_ranks():
    outcome = run(rating_suite(task="top-n", models=["item-mean", "random"], metrics=["auc"]))
    assert value(outcome, "item-mean", "auc") > value(outcome, "random", "auc") + 0.1


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "hu", "twin", "ipp-average", "apar"])
def test_100000_users_need_no_dense_matrix_of_similarities(name):
    rng, count = np.random.default_rng(0), 100_000
    ids = np.arange(count).astype(str).astype(object)
    side = {
        "event_rating": rng.uniform(1, 5, 6 * count),
        "user_traits": rng.normal(size=(count, 5)),
    }
    events = np.arange(count).repeat(6), rng.integers(count, size=6 * count), np.arange(6 * count)
    train = harness.Interactions(*events, np.arange(6 * count + 1), ids, ids, side=side)
    model = plugin("model", name)(**({"dim": 8, "epochs": 1} if name == "apar" else {}))
    tracemalloc.start()
    try:
        model.fit(train, harness.Run("rating"))
        model.predict(*rng.integers(count, size=(2, count)))
        assert tracemalloc.get_traced_memory()[1] < 500e6  # users x users would take 40,000e6
    finally:
        tracemalloc.stop()
