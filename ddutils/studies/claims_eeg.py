"""The paper's claims about seizure forecasting, tested on the recorded runs."""

from collections import Counter

import numpy as np

from ddutils.curves.detection import detect
from ddutils.runs.run import Run
from ddutils.runs.study import Study
from ddutils.studies import load_study
from ddutils.studies.eeg import EPOCH
from ddutils.studies.measures import CHANCE, final, thinned
from ddutils.studies.scorecard import Claim, Verdict, above, graded, share

DEFAULT_RATES = {"adam": 1e-3, "adadelta": 1.0}
PAPER_GAP = 30 * EPOCH  # the paper's coarse evaluation, in updates
CLEAR_RISE = 0.02  # a smaller rise of the loss is hard to tell from jitter by eye
LONG_ENOUGH = 1000  # updates; shorter runs only show a rate's pace

DEPARTURES = [
    (
        "EEG: a negative feature x is rescaled to −log(1 − x).",
        "The paper's log(1 + x) is undefined for a mean, skewness or decorrelation time of −1 or "
        "less.",
    ),
    (
        "EEG: intracranial recordings of five dogs and two people, with nine features for each "
        "channel of a 30-second window, in place of 20 for each 5-second clip of nine patients.",
        "The paper's recordings are private, and the public ones come as ready-made features.",
    ),
    (
        "EEG: preictal is the hour from 65 to 5 minutes before an onset, and a segment is an hour.",
        "The challenge cut its recordings so. The paper takes the last 30 minutes.",
    ),
    (
        "EEG: each run draws as many interictal hours as there are preictal ones, trains on half "
        "of them, and is one of eight splits of its subject.",
        "The paper balances its classes, gives no proportions, and shows one split for a patient.",
    ),
    (
        "EEG: Adam at 2e-5 for 8,000 updates of 32 windows, in place of 1e-9.",
        "At 1e-9 such a run would take over 100 million updates. The paper gives no batch size.",
    ),
    (
        "EEG: the learning rate and aliasing studies use one split of one dog, chosen among pilot "
        "splits for its early, clear peak; aliasing uses Adadelta at 0.01 and 0.1.",
        "The paper also chooses a patient with the pattern. Its 1e-6 and 1e-5 are too slow here.",
    ),
    (
        "EEG: a coarse curve is a fine one thinned out, not a second training.",
        "Then nothing but the evaluations differs between the two.",
    ),
    (
        "EEG: the model for all subjects sees each feature's mean, standard deviation, minimum and "
        "maximum over the channels.",
        "The subjects have 15 to 24 channels, in different places.",
    ),
]

_OUTCOMES = {
    "double_descent": "double descent",
    "descent": "falls",
    "plateau": "falls",
    "overfit": "rises",
    "diverge": "rises",
    "flat": "flat",
}


def outcome(run: Run) -> str:
    """Say in the paper's coarse terms how the validation loss goes on: double descent or not."""
    return _OUTCOMES[detect(run.curve()).shape]


def claims() -> list[Claim]:
    """Give the paper's EEG rows of the scorecard."""
    patients, rates = load_study("eeg-patients"), load_study("eeg-learning-rate")
    return [
        *_patient_claims(patients),
        _pooled_claim(load_study("eeg-pooled")),
        *_rate_claims(rates),
        _aliasing_claim(load_study("eeg-aliasing")),
    ]


def _claim(claim: str, measurement: str, runs: Study, rule: str, verdict: Verdict) -> Claim:
    seeds = len(runs.values("seed"))
    return Claim("Paper", claim, measurement, seeds, rule, verdict, "eeg-forecasting")


def _patient_claims(runs: Study) -> list[Claim]:
    verdicts = [(run.settings["subject"], detect(run.curve())) for run in runs]
    counts = Counter(_OUTCOMES[d.shape] for _, d in verdicts)
    twice = [(subject, d) for subject, d in verdicts if d.double_descent]
    found = share(d.double_descent for _, d in verdicts)
    subjects = len({subject for subject, _ in twice})
    clear = len({subject for subject, d in twice if d.rise > CLEAR_RISE})
    ended = [d for _, d in twice if not d.still_improving]
    worse = sum(not d.second_beats_first for d in ended)
    return [
        _claim(
            "Double descent occurs in real seizure forecasting.",
            f"Detected in {len(twice)} of {len(runs)} runs, from {subjects} of "
            f"{len(runs.values('subject'))} subjects; {clear} subjects have a rise over "
            f"{CLEAR_RISE}.",
            runs,
            f"Two subjects or more have one with a rise over {CLEAR_RISE}; partly, if one has.",
            graded(clear >= 2, clear >= 1),
        ),
        _claim(
            "Most patients show double descent in seizure forecasting: six of nine.",
            f"The paper shows one run for each patient, so we count runs: {found}, of "
            f"{runs.values('updates')[0]:,} updates each. Another "
            f"{counts['rises']} end on a rise, and could turn in longer runs.",
            runs,
            "Its share of runs has an interval above one half; inconclusive, if across it.",
            above(found, 0.5),
        ),
        _claim(
            "For other patients the loss converges smoothly, or diverges.",
            f"It only falls in {counts['falls']} of {len(runs)} runs, and ends on a rise in "
            f"{counts['rises']}.",
            runs,
            "Both kinds of curve occur; partly, if one does.",
            graded(counts["falls"] > 0, counts["rises"] > 0),
        ),
        _claim(
            "In some forecasting runs the loss is lower before the peak than after it.",
            f"The second descent has ended in {len(ended)} of {len(twice)} double descents, and "
            f"above the first minimum in {worse}.",
            runs,
            "A second descent that has ended stays above the first minimum in some run.",
            "reproduced" if worse else "inconclusive",
        ),
    ]


def _pooled_claim(runs: Study) -> Claim:
    losses = [
        np.median([final(run) for run in runs.select(unseen=subject)])
        for subject in runs.values("unseen")
    ]
    failed = sum(loss > CHANCE for loss in losses)
    return _claim(
        "One forecaster for all subjects does not converge on unseen ones.",
        f"The median final loss is {min(losses):.3f} to {max(losses):.3f}, and worse than chance "
        f"({CHANCE:.3f}) for {failed} of {len(losses)} unseen subjects.",
        runs,
        "It ends worse than chance for all subjects but one at most; partly, if for most.",
        graded(failed >= len(losses) - 1, failed > len(losses) / 2),
    )


def _rate_claims(runs: Study) -> list[Claim]:
    outcomes: dict[str, dict[float, list[str]]] = {optimizer: {} for optimizer in DEFAULT_RATES}
    for run in runs:
        if run.settings["updates"] >= LONG_ENOUGH:
            by_rate = outcomes[run.settings["optimizer"]]
            kind = outcome(run)
            if kind == "falls" and final(run) < CHANCE:
                kind = "converges"
            by_rate.setdefault(run.settings["learning_rate"], []).append(kind)

    def mostly(kind: str, optimizer: str, rate: float) -> bool:
        return 2 * outcomes[optimizer][rate].count(kind) > len(outcomes[optimizer][rate])

    def tally(kind: str, defaults_only: bool = False) -> str:
        return "; ".join(
            f"{optimizer.title()} "
            + ", ".join(
                f"{kinds.count(kind)} of {len(kinds)} at {rate:g}"
                for rate, kinds in by_rate.items()
                if rate == DEFAULT_RATES[optimizer] or not defaults_only
            )
            for optimizer, by_rate in outcomes.items()
        )

    slowest = runs.select(optimizer="adam", learning_rate=1e-9)
    moved = max(np.ptp(run.curve().values) for run in slowest)
    each = "for both optimizers; partly, if for one."
    return [
        _claim(
            "At their default rates, Adam and Adadelta diverge on seizure forecasting.",
            f"Runs that end on a rise: {tally('rises', defaults_only=True)}.",
            runs,
            f"Most seeds end on a rise, {each}",
            graded(*(mostly("rises", *default) for default in DEFAULT_RATES.items())),
        ),
        _claim(
            "In seizure forecasting, double descent appears as the learning rate is lowered.",
            f"Detected with {tally('double descent')}.",
            runs,
            f"Most seeds show it at the lowest rate run in full and not at the default, {each}",
            graded(
                *(
                    mostly("double descent", optimizer, min(outcomes[optimizer]))
                    and not mostly("double descent", optimizer, default)
                    for optimizer, default in DEFAULT_RATES.items()
                )
            ),
        ),
        _claim(
            "Between those rates lies one at which the forecaster converges without a peak.",
            f"Runs that only fall, and beat chance: {tally('converges')}.",
            runs,
            f"At some power of ten most seeds only fall and beat chance, {each}",
            graded(*(any(mostly("converges", o, rate) for rate in outcomes[o]) for o in outcomes)),
        ),
        _claim(
            "The pattern shows with Adam at 1e-9, and Adadelta at 1e-6 and 1e-5.",
            f"With Adam at 1e-9 the loss moves by {moved:.1g} at most in "
            f"{slowest.values('updates')[0]} updates.",
            slowest,
            "None: at 1e-9, a run long enough to tell would take days of a core.",
            "not testable",
        ),
    ]


def _aliasing_claim(runs: Study) -> Claim:
    slow, fast = (runs.select(learning_rate=rate) for rate in runs.values("learning_rate"))

    def found(some: Study, gap: int) -> int:
        return sum(detect(thinned(run, gap)).double_descent for run in some)

    seen, hidden, shown = found(slow, PAPER_GAP), found(fast, PAPER_GAP), found(fast, EPOCH)
    points = [len(thinned(some[0], PAPER_GAP).steps) for some in (slow, fast)]
    hides = shown > len(fast) / 2 > hidden
    return _claim(
        "A higher learning rate hides a forecaster's double descent from rare evaluations.",
        f"Evaluated every 30 epochs, it is detected in {seen} of {len(slow)} slow runs and "
        f"{hidden} of {len(fast)} runs at ten times the rate; every epoch, in {shown} of those. "
        f"The fast runs are also shorter, with {points[1]} coarse points against {points[0]}, and "
        "the eye still sees them jump.",
        runs,
        "Most fast runs show it every epoch and lose it every 30, where most slow runs keep it; "
        "partly, if the slow runs lose it too.",
        graded(hides, hides and seen > len(slow) / 2),
    )
