"""Ranks against a plain sort, and metrics against trec_eval and scikit-learn."""

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import eval_set

import harness
from harness.engine import rank as rank_module
from harness.engine.rank import rank_each
from harness.engine.rate import rate
from harness.plugin.metric import Measure

N_ITEMS = 30
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def ranked(scores, paper, length=N_ITEMS):
    return rank_each(lambda queries: [scores[queries.users]], paper, length)[0]


def per_query(name, ranking):
    measure = Measure.parse(name)
    return measure.metric.per_query(ranking, measure.k or 10**9)


def random_case(seed, levels=None, overlap=False):
    rng = np.random.default_rng(seed)
    scores = rng.integers(levels, size=(12, N_ITEMS)) if levels else rng.normal(size=(12, N_ITEMS))
    orders = [rng.permutation(N_ITEMS).tolist() for _ in scores]
    targets = [order[: rng.integers(1, 8)] for order in orders]
    excluded = [order[5 if overlap else 8 :][: rng.integers(6)] for order in orders]
    return scores, targets, excluded


@seeded
@given(st.integers(0, 10**6))
def test_metrics_equal_trec_eval(seed):
    scores, targets, excluded = random_case(seed, overlap=True)
    ranking = ranked(scores, eval_set(targets, N_ITEMS, excluded))
    names = {"mrr": "recip_rank", "map": "map"}
    for k in (1, 5, 100):
        names |= {f"recall@{k}": f"recall_{k}", f"precision@{k}": f"P_{k}"}
        names |= {
            f"ndcg@{k}": f"ndcg_cut_{k}",
            f"map@{k}": f"map_cut_{k}",
            f"hit@{k}": f"success_{k}",
        }
    qrels = {str(q): {str(item): 1 for item in items} for q, items in enumerate(targets)}
    run = {
        str(q): {str(item): float(s) for item, s in enumerate(row) if item not in excluded[q]}
        for q, row in enumerate(scores)
    }
    asked = {f"{each}.1,5,100" for each in ("recall", "P", "ndcg_cut", "map_cut", "success")}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, asked | {"recip_rank", "map"}).evaluate(run)
    for ours, name in names.items():
        assert per_query(ours, ranking) == pytest.approx([theirs[q][name] for q in qrels]), ours


@seeded
@given(st.integers(0, 10**6), st.sampled_from([None, 2, 5]))
def test_auc_equals_scikit_learn_with_and_without_ties(seed, levels):
    scores, targets, excluded = random_case(seed, levels)
    expected = []
    for row, wanted, gone in zip(scores, targets, excluded, strict=True):
        items = [item for item in range(N_ITEMS) if item not in gone]
        expected.append(roc_auc_score([item in wanted for item in items], row[items]))
    assert per_query("auc", ranked(scores, eval_set(targets, N_ITEMS, excluded))) == pytest.approx(
        expected
    )


@seeded
@given(st.integers(0, 10**6), st.sampled_from([None, 1, 3]))
def test_ranks_and_lists_are_those_of_one_sort(seed, levels):
    scores, targets, excluded = random_case(seed, levels, overlap=True)
    paper = eval_set(targets, N_ITEMS, excluded)
    whole, short = ranked(scores, paper), ranked(scores, paper, 4)
    for q, order in enumerate(whole.unmasked_top.tolist()):
        assert sorted(order) == list(range(N_ITEMS))
        assert scores[q, order].tolist() == sorted(scores[q], reverse=True)
        kept = [item for item in order if item not in excluded[q]]
        assert whole.lists(N_ITEMS)[q].tolist() == kept
        assert (short.top[q].tolist(), short.unmasked_top[q].tolist()) == (kept[:4], order[:4])
        ranks = [kept.index(item) + 1 if item in kept else np.inf for item in targets[q]]
        assert whole.targets.holding(whole.ranks.copy())[q].tolist() == ranks


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    scores, targets, excluded = random_case(0, levels=2)
    paper = eval_set(targets, N_ITEMS, excluded)
    whole = ranked(scores, paper)
    monkeypatch.setattr(rank_module, "MAX_BLOCK", 5)
    pieces = ranked(scores, paper)
    assert np.array_equal(whole.ranks, pieces.ranks)
    assert np.array_equal(whole.top, pieces.top)


def test_scores_that_differ_only_in_float64_are_not_tied():
    scores = np.array([[1e9, 1e9 + 1, 1e9 + 2, -np.inf]])
    assert ranked(scores, eval_set([[1]], 4)).top.tolist() == [[2, 1, 0, 3]]


def test_list_metrics_and_cut_offs_by_hand():
    scores = np.array([[6, 5, 4, 3, 2, 1], [6, 5, 1, 2, 3, 4.0]])
    contexts = [[0, 5], [2]]
    ranking = ranked(scores, eval_set([[3], [1]], 6, contexts, contexts, histories=[[1], [5]]))
    # Before exclusions the lists start 0 1 2 and 0 1 5; after them, 1 2 3 and 0 1 5.
    assert per_query("mcan@3", ranking) == pytest.approx([2 / 3, 1])
    assert per_query("mcan-history@3", ranking) == pytest.approx([1 / 3, 2 / 3])
    assert per_query("mcan@50", ranking) == pytest.approx([4 / 6, 5 / 6])
    assert Measure.parse("coverage@2").of(ranking) == pytest.approx(3 / 6)
    assert Measure.parse("coverage@50").of(ranking) == pytest.approx(1)
    assert per_query("mrr@2", ranking).tolist() == [0, 0.5]


def test_the_variants_for_more_targets_than_places_by_hand():
    ranking = ranked(np.array([[5.0, 4, 3, 2, 1]] * 2), eval_set([[0, 2, 4], [1]], 5))
    second = 1 / np.log2(3)
    assert per_query("map-min@2", ranking) == pytest.approx([1 / 2, 1 / 2])
    assert per_query("map-min@3", ranking) == pytest.approx([(1 + 2 / 3) / 3, 1 / 2])
    assert per_query("ndcg-all@2", ranking) == pytest.approx([1 / (1 + second + 1 / 2), second])


def test_errors_per_user_by_hand():
    users, ratings = np.array([7, 2, 7, 7]), np.array([1.0, 2, 3, 4])
    held = harness.RatingEvalSet(users, users, users, ratings, users, ratings, users, (1, 5))
    predictions = rate(np.array([3.0, 5, 3, 3]), held, on_scale=True)
    assert Measure.parse("mae-per-user").of(predictions) == pytest.approx((1 + 3) / 2)
    assert Measure.parse("rmse-per-user").of(predictions) == pytest.approx(((5 / 3) ** 0.5 + 3) / 2)


def test_an_excluded_target_is_a_miss():
    ranking = ranked(np.array([[3.0, 2, 1]]), eval_set([[0]], 3, excluded=[[0]]))
    assert [per_query(name, ranking)[0] for name in ("recall@100", "mrr", "auc")] == [0, 0, 0]


@pytest.mark.parametrize("levels", [1, 3, 200, 10**9])
@pytest.mark.parametrize("length", [1, 10, 100, 900])
def test_top_lists_of_a_large_catalogue_agree_with_ranks_and_with_a_sort(levels, length):
    rng, n_items = np.random.default_rng(levels), 3001
    scores = rng.integers(levels, size=(4, n_items)).astype(float)
    scores[1].sort()
    scores[2, rng.random(n_items) < 0.98] = -np.inf
    excluded = [np.argsort(-row)[:60:2].tolist() for row in scores]
    top = ranked(scores, eval_set([[0]] * 4, n_items, excluded), length).top
    for row, gone, found in zip(scores, excluded, top, strict=True):
        assert np.array_equal(row[found], -np.sort(-np.delete(row, gone))[:length])
    ranks = ranked(scores, eval_set(top.tolist(), n_items, excluded), 0).ranks
    assert ranks.tolist() == list(range(1, length + 1)) * 4
