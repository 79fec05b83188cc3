"""Traits from text, and what they are worth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import prepared, run, suite, value, write

import harness
from harness.protocol.index import index_tables
from harness_plugins.common.lexicon import Lexicon, read_dic
from harness_plugins.common.open_lexicon import WORDS
from harness_plugins.common.traits import TraitParams, big_five
from harness_plugins.common.yarkoni import CORRELATIONS

DIC = "%\n1\tPosemo\n2\tAnger\n%\nhapp*\t1\nhappen\t2\nlove\t1\t2\n"


def traits_of(data, **params):
    return big_five(data, TraitParams(**params), harness.Run())


def reviews(*texts):
    return index_tables(
        harness.Tables(pd.DataFrame({"user": range(len(texts)), "item": "x", "text": texts}))
    )


def test_the_open_lexicon_has_words_for_every_weighted_category():
    assert len(CORRELATIONS) == 60
    assert all(len(WORDS[category]) >= 3 for category in CORRELATIONS)
    assert Lexicon({"i": WORDS["i"]}).counts("I\u2019m sure it's MINE, not i3").tolist() == [3, 6]


def test_a_dic_matches_a_whole_word_before_a_stem():
    lexicon = read_dic(write("a.dic", DIC))
    assert lexicon.categories == ["posemo", "anger"]
    assert lexicon.counts("Happy happiness happen love lovely").tolist() == [3, 2, 5]
    with pytest.raises(harness.InputError, match=r"b\.dic:8: expected a word and its categories"):
        read_dic(write("b.dic", DIC + "hate\t7\n"))


def test_traits_are_weighted_standardised_shares():
    write("a.dic", DIC)
    write(
        "w.csv", "category;trait;r\nposemo;Openness;0,5\nanger;openness;-0,1\nanger;neuroticism;1\n"
    )
    data = reviews("happy x", "happen x x x", "love", "")
    found = traits_of(data, dictionary="a.dic", trait_weights="w.csv")

    def standard(x):
        return (x - np.mean(x)) / np.std(x)

    positive, angry = standard(np.array([0.5, 0, 1])), standard(np.array([0, 0.25, 1]))
    np.testing.assert_allclose(found[:3, 0], standard(0.5 * positive - 0.1 * angry))
    np.testing.assert_allclose(found[:3, 4], angry)
    assert np.isnan(found[3]).all()  # no text: no traits


def test_planted_traits_are_recovered_and_a_questionnaire_comes_first():
    data = prepared("simulated", ratings=True, questionnaire=True).data
    truth = data.side["user_traits"]

    def agreement(found):
        return np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(found.T, truth.T, strict=True)])

    assert agreement(traits_of(data)) == pytest.approx(1)
    assert agreement(traits_of(data, traits="text")).min() > 0.5
    assert np.abs(agreement(traits_of(data, shuffled=True))).max() < 0.15
    assert sorted(traits_of(data, shuffled=True).tolist()) == sorted(traits_of(data).tolist())


@pytest.mark.parametrize("personality", [0.7, 0])
def test_apar_beats_its_shuffled_control_only_where_personality_is_planted(personality):
    dataset = {"with": {"ratings": True, "personality": personality}, "split": "random"}
    models = ["apar", {"use": "apar", "label": "control", "with": {"shuffled": True}}]
    outcome = run(suite(dataset, task="rating", models=models, metrics=["rmse"]))
    gain = value(outcome, "control", "rmse") - value(outcome, "apar", "rmse")
    assert gain > 0.03 if personality else abs(gain) < 0.01


def test_no_text_at_all_is_an_error():
    data = prepared("simulated", ratings=True, users=30).data
    silent = replace(data, side={**data.side, "event_text": np.full(len(data), "", object)})
    with pytest.raises(harness.ModelError, match="no training user has trait scores"):
        traits_of(silent)
