import numpy as np
import pytest

from edge.pipeline.pooling import pooled
from edge.pipeline.trees.judges import TOO_FEW_TREES, MajorityJudge
from edge.pipeline.trees.verdict import SEEN_ONCE, verdict
from edge.records.survey import Tree

ALERTED = Tree(id=1, lat=0.0, lon=0.0, status="suspect")


def test_one_sick_sector_is_not_hidden_by_the_rest_of_the_crown():
    assert pooled(np.array([0.9] * 4 + [0.05] * 6)) == pytest.approx(0.9)


def test_a_narrow_alert_waits_for_more_views_or_the_end():
    assert verdict(0.55, 0.5, 2, None, None, final=False) == (None, None)
    assert verdict(0.55, 0.5, 12, None, None, final=False) == ("suspect", None)
    assert verdict(0.55, 0.5, 2, None, None, final=True) == ("suspect", None)


def test_an_alert_is_withdrawn_only_when_clearly_wrong():
    assert verdict(0.47, 0.5, 6, None, ALERTED, final=True) == ("suspect", None)
    assert verdict(0.2, 0.5, 6, None, ALERTED, final=True) == ("healthy", None)


def test_a_tree_seen_too_little_or_judged_by_nothing_is_unsure_with_the_reason():
    assert verdict(0.99, 0.5, 1, None, None, final=True) == ("unsure", SEEN_ONCE)
    assert verdict(None, 0.5, 6, None, None, final=True) == ("unsure", TOO_FEW_TREES)


@pytest.mark.parametrize("sick", [0, 10, 70])
def test_the_healthy_majority_is_found_however_many_are_sick(sick):
    random, judge = np.random.default_rng(0), MajorityJudge()
    healthy_scores, sick_scores = random.normal(-1, 0.05, 200 - sick), random.uniform(-0.72, -0.3, sick)
    judge.learn(np.r_[healthy_scores, sick_scores])
    assert sum(judge.probability(score) > 0.5 for score in healthy_scores) <= 2
    assert all(judge.probability(score) > 0.5 for score in sick_scores)
