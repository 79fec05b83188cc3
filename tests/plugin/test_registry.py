"""How plugins of each kind are found."""

import numpy as np
import pandas as pd
import pytest
from support import install, run, suite, value, write

import harness

OFFER = """
    import harness
    from harness_plugins.models.top import Top

    @harness.hookimpl
    def harness_entries():
        return [harness.Entry("model", "offered", "rival", lambda: Top)]
"""


def test_an_installed_hook_can_offer_plugins(monkeypatch):
    write("site/offer.py", OFFER)
    install("rival", "[harness.hooks]\noffer = offer", monkeypatch)
    outcome = run(suite(models=["top", "offered"]))
    assert value(outcome, "offered", "auc") == value(outcome, "top", "auc")


def test_plugin_files_of_one_name_stay_apart():
    model = """
        from harness_plugins.models.top import Top

        class Mine(Top):
            name = "{}"

            def score(self, queries):
                return {} * super().score(queries)
    """
    files = [
        write(f"{name}/p.py", model.format(name, sign)) for name, sign in (("a", 1), ("b", -1))
    ]
    outcome = run(suite(models=["a", "b"]), plugins=files)
    assert value(outcome, "a", "auc") + value(outcome, "b", "auc") == pytest.approx(1)


def test_a_slice_and_a_writer_can_be_a_users_own():
    source = """
        import harness

        class Parity(harness.Slice):
            name = "parity"

            def names(self):
                return ["even", "odd"]

            def assign(self, test, train):
                return train.user_ids[test.queries.users].astype(int) % 2

        class Json(harness.Writer):
            name = "json"

            def files(self, report, slug):
                yield f"{slug}.json", report.queries.to_json()
    """
    outcome = run(suite(slices=["parity"]), plugins=[write("p.py", source)])
    queries = pd.read_json(outcome.out / "main.json")
    expected = queries.groupby(queries["user"] % 2)["auc"].mean()
    np.testing.assert_allclose([value(outcome, "top", "auc", p) for p in ("even", "odd")], expected)


def test_every_public_name_is_there():
    assert len(harness.__all__) > 40
    assert all(getattr(harness, name) for name in harness.__all__)
