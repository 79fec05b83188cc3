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
    changes = ["datasets=[gowalla-small]", "models=[das, hybrid, top]", "expect=null"]
    settings = [f"experiments/table-6.1/{change}" for change in changes]
    outcome = run("chapter6-open", only="table-6.1", set=settings, jobs=2)
    assert value(outcome, "top", "recall@20") == pytest.approx(0.14, abs=0.02)
    assert value(outcome, "das", "recall@20") >= 0.55
    assert value(outcome, "hybrid", "recall@20") >= 0.62
