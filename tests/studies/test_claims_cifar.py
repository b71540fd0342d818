"""The rules on simulated runs whose truth is known, and on the recorded ones."""

import numpy as np
import pytest

from ddutils.runs.run import Run
from ddutils.runs.study import Study
from ddutils.studies import claims_cifar
from ddutils.studies.cifar import CHOSEN, PAPER
from ddutils.studies.cifar_findings import chance_of_detection, curves, paired, unchosen

STEPS = np.arange(0, 2401, 20)
SHAPES = {
    "arch": [0.69, 0.72, 0.66],
    "rise": [0.69, 0.72, 0.75],
    "fall": [0.69, 0.66, 0.63],
}


def simulated(shape, seed, clean="fall", **settings):
    noise = np.random.default_rng(seed).normal(scale=0.0005, size=STEPS.size)
    metrics = {
        name: np.interp(STEPS, [0, 800, 2400], SHAPES[kind]) + noise
        for name, kind in (("val_loss", shape), ("clean_loss", clean))
    }
    return Run("test", PAPER | settings, seed, "", STEPS, metrics)


@pytest.mark.parametrize(
    ("small", "large", "verdict"),
    [
        ("arch", "fall", "reproduced"),
        ("rise", "fall", "partly"),
        ("fall", "arch", "not reproduced"),
        ("arch", "arch", "inconclusive"),
    ],
)
def test_the_size_claim(small, large, verdict):
    runs = [simulated(small, seed) for seed in range(6)]
    for noise in (0.2, 0.1):
        runs += [simulated(large, seed, n_train=3000, train_noise=noise) for seed in range(6)]
    assert claims_cifar._size_claim(Study("test", tuple(runs))).verdict == verdict


@pytest.mark.parametrize(("clean", "verdict"), [("fall", "reproduced"), ("arch", "partly")])
def test_one_chosen_seed_can_refute_a_must_but_joins_no_count(clean, verdict):
    runs = [simulated("arch", seed) for seed in range(4)] + [simulated("arch", CHOSEN[0], clean)]
    runs += [simulated("fall", seed, train_noise=0) for seed in range(4)]
    claim = claims_cifar._noise_claims(Study("test", tuple(runs)))[0]
    assert (claim.verdict, claim.seeds) == (verdict, 4)


def test_pairs_are_matched_by_seed():
    study = Study("test", tuple(simulated("fall", seed) for seed in (3, 1, 2, CHOSEN[1])))
    first, second = curves(study), curves(unchosen(study), seed=[2, 3])
    difference = paired(lambda curve: curve.values[0], first, second)
    assert (difference.low, difference.high) == (0, 0)


def test_thinning_loses_an_arch():
    runs = [simulated("arch", 0), simulated("fall", 1)]
    assert [chance_of_detection(runs, gap) for gap in (20, 60, 2000)] == [0.5, 0.5, 0]
    assert np.isnan(chance_of_detection(runs, 10))


def test_every_recorded_claim_is_measured():
    rows = claims_cifar.claims()
    assert len(rows) == 15
    assert not [row for row in rows if "nan" in row.measurement.split() or row.seeds < 3]


def test_agreement_that_a_coin_could_reach_is_no_memorization():
    (row,) = (row for row in claims_cifar.claims() if "memorizes" in row.claim)
    assert "over 65%" in row.measurement  # the best of hundreds of looks at 60 labels
    assert row.verdict == "not reproduced"
