from support import run, suite, write

COMPILES = """
    import time

    import numba
    import numpy as np

    import harness


    class Slow(numba.core.event.Listener):
        def on_start(self, event):
            time.sleep(1)

        def on_end(self, event):
            pass


    class Compiles(harness.Ranker):
        name = "compiles"

        def fit(self, train, run):
            with numba.core.event.install_listener("numba:compile", Slow()):
                numba.njit(lambda: 0)()
            time.sleep(0.1)

        def score(self, queries):
            return np.zeros((len(queries), queries.n_items))
"""


def test_a_model_is_billed_for_its_work_and_not_for_compilation():
    outcome = run(suite(models=["compiles"]), plugins=[write("compiles.py", COMPILES)])
    assert 0.1 <= outcome.timings["fit_seconds"].item() < 1
