"""The paper's claims about CIFAR-10, tested on the recorded runs.

A seed that was chosen for its pattern can show that something happens, but never how often.
"""

from functools import partial

import numpy as np

from ddutils.curves.detection import detect
from ddutils.curves.replay import replay
from ddutils.curves.stopping import EarlyStopping
from ddutils.runs.run import Run
from ddutils.runs.study import Study
from ddutils.studies import load_study
from ddutils.studies.cifar import CHOSEN, PAPER
from ddutils.studies.cifar_findings import (
    Curves,
    chance_of_detection,
    curves,
    found,
    noise_cells,
    paired,
    unchosen,
)
from ddutils.studies.measures import CHANCE, bump, final, pool_curve, rise, smoothed
from ddutils.studies.scorecard import Claim, Verdict, above, graded, mean, share

DEPARTURES = [
    (
        "CIFAR: each block's input is concatenated to its output.",
        "Of the readings of “ResNet-like”, this gives the paper's 67,396 parameters.",
    ),
    (
        "CIFAR: weights with a spread of 0.05, Adam at 1e-4, batches of 16, 2,400 updates.",
        "The text gives none of these. A small pilot over the spread and batch size found no "
        "setting in which the pattern was common. A lower rate shows it more clearly, at ten "
        "times the cost.",
    ),
    (
        "CIFAR: time is counted in updates, not epochs.",
        "Training sets of different sizes then get equal training and equal evaluations.",
    ),
    (
        "CIFAR: 3,000 images are tried with both 20% and 10% wrong labels.",
        "The paper states both the same share and 300 wrong images.",
    ),
    (
        "CIFAR: the networks compute in bfloat16, and keep their weights in float32.",
        "It is faster, and passed a paired check with Adam at 5e-5; other rates were not checked.",
    ),
    (
        "CIFAR: Adam goes down to 1e-5 and Adadelta to 0.01, whose runs are too short to judge.",
        "Each power of ten costs ten times the updates.",
    ),
    (
        "Verdicts come from the default detector, with the paper's polynomial beside it in the "
        "chapters.",
        "The polynomial accepts a wiggle of any size. The default misses rises below the jitter.",
    ),
]


def claims() -> list[Claim]:
    """Give the paper's CIFAR rows of the scorecard."""
    rates = load_study("cifar-learning-rate")
    return [
        *_pattern_claims(load_study("cifar-epochwise")),
        _size_claim(load_study("cifar-size")),
        *_noise_claims(load_study("cifar-noise")),
        *_rate_claims(rates),
        _later_peak_claim(load_study("cifar-longer")),
        *_aliasing_claims(load_study("cifar-aliasing"), rates.select(learning_rate=1e-5)),
    ]


def _claim(
    chapter: str, seeds: int, claim: str, measurement: str, rule: str, verdict: Verdict
) -> Claim:
    return Claim("Paper", claim, measurement, seeds, rule, verdict, f"cifar-{chapter}")


def _arched(group: Curves) -> set[int]:
    return {seed for seed, curve in group.items() if detect(curve).double_descent}


def _visibly_arched(group: Curves) -> set[int]:
    """Add the arches that the detector misses in late jitter: 0.01 above the start, then below."""
    calm = {seed: smoothed(curve).values for seed, curve in group.items()}
    return _arched(group) | {s for s, v in calm.items() if v.max() - 0.01 > v[0] > v[-1]}


def _pattern_claims(study: Study) -> list[Claim]:
    fair = unchosen(study)
    row, often = partial(_claim, "epochwise", len(fair)), found(curves(fair))
    picked = curves(study, seed=list(CHOSEN))
    agree = share(
        len({detect(r.curve(), method="polynomial", degree=d).double_descent for d in range(3, 7)})
        == 1
        for r in fair
    )
    misled = sum(replay(c, EarlyStopping(patience=20)).regret > 0.5 for c in picked.values())
    fitted = mean([1 - final(run, "wrong_error") for run in fair])
    most = 1 - min(c.values.min() for c in curves(study, "wrong_error", seed=list(CHOSEN)).values())
    turned = [run for run in fair if detect(run.curve()).shape in ("overfit", "diverge")]
    gain = mean([_gain_on_pool(run) for run in turned])
    return [
        row(
            "Double descent appears with a small training set and noisy labels.",
            f"Detected in {often} unchosen seeds, and {len(_arched(picked))} of {len(picked)} "
            "chosen ones.",
            "It appears in most unchosen seeds; partly, if in any seed.",
            graded(often.low > 0.5, bool(often.count or _arched(picked))),
        ),
        row(
            "A polynomial of degree 3 to 6 identifies the pattern.",
            f"The four degrees agree in {agree} seeds. Degree 5 reports it in "
            f"{found(curves(fair), 'polynomial')}.",
            "The degrees agree for most seeds, with the whole interval; inconclusive, if it spans "
            "one half.",
            above(agree, 0.5),
        ),
        _claim(
            "epochwise",
            len(picked),
            "Early stopping can end a run before its second descent.",
            f"A patience of 20 evaluations loses over half the possible gain in {misled} of "
            f"{len(picked)} chosen seeds.",
            "This happens in some run.",
            graded(misled > 0),
        ),
        row(
            "The network memorizes the training set before it learns the true rule.",
            f"At no evaluation does a chosen run agree with over {most:.0%} of its wrong labels. "
            f"The unchosen runs end on {fitted:.0%}.",
            "A run with the pattern agrees with 90% of its wrong labels at some time.",
            graded(most >= 0.9),
        ),
        _claim(
            "noise",
            len(turned),
            "A lower first minimum only reflects a small validation set.",
            f"Where the loss ends above its first minimum, 900 other images with the same noise "
            f"give a loss at that minimum, less the final one, of {gain:+.3f}; below 0, they too "
            "prefer the minimum. These runs have no second descent, so this is an indirect test.",
            "The larger set finds the end better; not reproduced, if worse.",
            above(gain),
        ),
    ]


def _gain_on_pool(run: Run) -> float:
    seen, pool = smoothed(run.curve()), pool_curve(run, PAPER["train_noise"])
    at_minimum = np.interp(seen.steps[seen.values.argmin()], pool.steps, pool.values)
    return float(at_minimum - np.median(pool.values[-3:]))


def _size_claim(study: Study) -> Claim:
    small, *larger = (
        curves(unchosen(study), n_train=n, train_noise=noise, learning_rate=1e-4)
        for n, noise in ((300, 0.2), (3000, 0.2), (3000, 0.1))
    )
    bumps, rises = ([paired(measure, small, large) for large in larger] for measure in (bump, rise))
    before, after = (
        len(_arched(curves(study, n_train=n, train_noise=0.2, learning_rate=1e-4)) & set(CHOSEN))
        for n in (300, 3000)
    )
    worst = min(bumps, key=lambda difference: difference.low)
    return _claim(
        "epochwise",
        len(small),
        "Ten times the training images remove the pattern.",
        f"Detected in {before} chosen seeds with 300 images and {after} with 3,000; in "
        f"{found(small).count} unchosen seeds with 300 images, and "
        f"{' and '.join(str(found(large).count) for large in larger)} with 3,000 at 20% and 10% "
        f"noise. The bump shrinks by {bumps[0]:.4f} and {bumps[1]:.4f}, the rise by "
        f"{rises[0]:.3f} and {rises[1]:.3f}.",
        "The paired bump shrinks at both noise levels; partly, if the rise does at 20%.",
        "partly" if worst.low <= 0 < rises[0].low else above(worst),
    )


def _noise_claims(study: Study) -> list[Claim]:
    _, *others = noise_cells(study).values()
    both, true_val, true_train, _ = noise_cells(unchosen(study)).values()
    row = partial(_claim, "noise", len(both))
    exceptions = sorted({seed for group in others for seed in _visibly_arched(group)})
    by_val, by_train = paired(rise, both, true_val), paired(rise, both, true_train)
    plateaus = share(detect(curve).shape == "plateau" for curve in true_val.values())
    arched = _visibly_arched(others[0])
    return [
        row(
            "Both the training and the validation labels must be noisy.",
            f"Seeds with the pattern although one set is clean: {_listed(exceptions)}. Noisy "
            f"validation labels add {by_val:+.3f} to the rise, noisy training labels "
            f"{by_train:+.3f}.",
            "With a clean set, no seed is detected or goes 0.01 above its start and then below, "
            "and each kind of noise adds to the paired rise; "
            "partly, if some of this holds.",
            graded(not exceptions, by_val.low > 0, by_train.low > 0),
        ),
        row(
            "With noisy training labels alone there is no double descent, but maybe a plateau.",
            f"A plateau in {plateaus} unchosen seeds, and a double descent in {found(true_val)}. "
            f"Seeds with a visible arch: {_listed(sorted(arched))}.",
            "Some seed has a plateau and none a visible arch; partly, if one of these holds.",
            graded(plateaus.count > 0, not arched),
        ),
    ]


def _listed(seeds: list[int]) -> str:
    return ", ".join(f"{seed}{' (chosen)' * (seed in CHOSEN)}" for seed in seeds) or "none"


def _rate_claims(study: Study) -> list[Claim]:
    row = partial(_claim, "learning-rate", len(study.values("seed")))
    ends = {"adam": (1e-5, 1e-3), "adadelta": (0.1, 1)}  # the lowest rate run in full; the default
    slow, default = (
        {o: study.select(optimizer=o, learning_rate=ends[o][k]) for o in ends} for k in (0, 1)
    )
    low, high = ({o: _arched(curves(runs[o])) for o in ends} for runs in (slow, default))
    converged = {o: sum(final(run) < CHANCE for run in default[o]) for o in ends}
    between = curves(study, optimizer="adam", learning_rate=1e-4)
    cured = [s for s in low["adam"] if detect(between[s]).shape in ("descent", "plateau")]
    still = mean([bump(between[seed], until=1400) for seed in sorted(low["adam"])])
    tuned = mean(
        [final(a) - final(b) for a, b in zip(default["adadelta"], slow["adadelta"], strict=True)]
    )
    n = len(between)
    return [
        row(
            "The pattern appears when the learning rate is too small.",
            "; ".join(
                f"{o.title()}: {len(low[o])} seeds at {ends[o][0]:g}, {len(high[o])} at "
                f"{ends[o][1]:g}"
                for o in ends
            )
            + f". Half of the {n} seeds are chosen, and so few show a direction only.",
            "For both optimizers, some seeds gain it at the low rate and none loses it; partly, "
            "if for one.",
            graded(*(low[o] > high[o] for o in ends)),
        ),
        row(
            "At some higher learning rate the loss converges without the pattern.",
            f"{len(low['adam'])} seeds have it with Adam at 1e-5. At 1e-4 the loss only falls in "
            f"{len(cured)} of them, and their bumps are still {still:.4f}, jitter included.",
            "Most such seeds only fall at the higher rate, and their bump's interval reaches 0; "
            "partly, if one of these holds.",
            graded(2 * len(cured) > len(low["adam"]), still.low <= 0),
        ),
        row(
            "At their default rates, Adam and Adadelta converge on CIFAR.",
            f"After {PAPER['updates']:,} updates, {converged['adam']} of {n} Adam runs and "
            f"{converged['adadelta']} of {n} Adadelta runs beat chance.",
            "Most seeds end better than chance, for both optimizers; partly, if for one.",
            graded(*(2 * count > n for count in converged.values())),
        ),
        row(
            "Adadelta's learning rate sometimes needs tuning.",
            f"Its final loss at the default rate, less that at 0.1, is {tuned:+.3f}.",
            "The paired difference is positive.",
            above(tuned),
        ),
    ]


def _later_peak_claim(study: Study) -> Claim:
    verdicts = [detect(run.curve()) for run in study]
    later = sum((v.peak_step or 0) > PAPER["updates"] for v in verdicts)
    rising = sum(v.shape in ("overfit", "diverge") for v in verdicts)
    return _claim(
        "learning-rate",
        len(study),
        "Much longer training brings no later peak.",
        f"In {study.values('updates')[0]:,} updates, {later} of {len(study)} runs have a later "
        f"peak, and {rising} end on a rise that could still turn.",
        "No run has a later peak; inconclusive, if any is still rising.",
        "not reproduced" if later else "inconclusive" if rising else "reproduced",
    )


def _aliasing_claims(study: Study, slow: Study) -> list[Claim]:
    row = partial(_claim, "aliasing", len(study.values("seed")))
    fast = [run for run in study if detect(run.curve()).double_descent]
    hidden = chance_of_detection(fast, 200)
    pairs = zip(slow, study.select(learning_rate=1e-4), strict=True)
    lost = mean([chance_of_detection([a], 200) - chance_of_detection([b], 200) for a, b in pairs])
    short, long = (chance_of_detection(fast, round(n / PAPER["batch_size"])) for n in (300, 3000))
    return [
        row(
            "A higher rate can hide the pattern from rare evaluations without removing it.",
            f"Evaluated after every update, {len(fast)} of {len(study)} runs at 1e-4 or above show "
            f"it; every 200 updates, {hidden:.0%} of the views of those keep it. At that interval, "
            f"going from 1e-5 to 1e-4 lowers a seed's chance of detection by {lost:.2f}.",
            "Most views of the fast runs lose it, and the paired chance of detection falls; "
            "partly, if one of these holds.",
            graded(hidden < 0.5, lost.low > 0),
        ),
        row(
            "A larger training set can hide the pattern when one evaluates once an epoch.",
            f"In the {len(fast)} of {len(study)} runs with it, {short:.0%} of views keep it at "
            f"the epoch of 300 images and {long:.0%} at that of 3,000.",
            "The longer epoch at least halves the chance of detection; partly, if it lowers it.",
            graded(long <= short / 2, long < short),
        ),
    ]
