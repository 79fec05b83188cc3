"""Reference values on the public datasets. The floors are alarms for bugs, not targets."""

import pytest
from support import prepared, run, value


@pytest.mark.real_data("tafeng")
def test_tafeng_prepares_to_the_counts_of_table_4_1(real_data):
    data = prepared("tafeng", data_dir=real_data).data
    assert (data.n_users, data.n_items, len(data), data.n_sessions) == (12095, 11024, 548936, 75417)


@pytest.mark.real_data("tmall-ijcai16")
def test_tmall_ijcai16(real_data):
    data = prepared("tmall-ijcai16", data_dir=real_data).data
    assert (data.n_users, data.n_items, len(data)) == (17616, 48804, 386222)


@pytest.mark.real_data("gowalla-small")
def test_recall_on_gowalla_small(real_data):
    rows = "[{use: das, with: {epochs: 3}}, cooccurrence, top]"
    changes = ["datasets=[gowalla-small]", f"models={rows}", "seeds=[0]", "expect=null"]
    settings = [f"experiments/table-6.1/{change}" for change in changes]
    outcome = run("chapter6-open", only="table-6.1", set=settings)
    assert value(outcome, "top", "recall@20") == pytest.approx(0.14, abs=0.02)
    assert value(outcome, "das", "recall@20") >= 0.55
    assert value(outcome, "cooccurrence", "recall@20") >= 0.5


@pytest.mark.real_data("beauty")
def test_popularity_on_beauty(real_data):
    settings = ["experiments/next-item/models=[top]", "experiments/next-item/expect=[]"]
    outcome = run("beauty", set=[*settings, "seeds=[0]"])
    assert value(outcome, "top", "hit@10") == pytest.approx(0.0115, abs=0.0002)
    assert value(outcome, "top", "ndcg@10") == pytest.approx(0.0054, abs=0.0002)


@pytest.mark.real_data("tafeng-baskets")
def test_counting_on_tafeng_baskets(real_data):
    assert [verdict.met for verdict in run("next-basket", only="counting").verdicts] == [True] * 2


@pytest.mark.real_data("amazon")
def test_ratings_of_musical_instruments(real_data):
    outcome = run("chapter5-open", only="five-folds", set=["experiments/five-folds/seeds=[0]"])
    assert [verdict.met for verdict in outcome.verdicts] == [True] * 3
    errors = outcome.results.query("metric == 'rmse'").groupby("model")["value"].mean()
    assert errors.drop("random").max() <= 1.1


@pytest.mark.real_data("amazon", "cellphones", "south-tyrol")
@pytest.mark.parametrize(
    ("name", "params", "counts"),
    [
        ("amazon", {"category": "Magazine_Subscriptions", "year": 2018}, (348, 157, 2375)),
        ("cellphones", {}, (27879, 10321, 138681)),
        ("south-tyrol", {}, (325, 249, 2534)),
    ],
)
def test_published_sizes(real_data, name, params, counts):
    data = prepared(name, data_dir=real_data, **params).data
    assert (data.n_users, data.n_items, len(data)) == counts
