"""Early stopping that waits for a second descent. The chapter "When to stop" explains the rule."""

import copy
import math
from typing import Any

import numpy as np

from ddutils.curves.multiscale import judge
from ddutils.curves.progress import MIN_FIT, Progress
from ddutils.curves.weights import copy_weights, load_weights
from ddutils.curves.wording import count, number

_Number = int | float | np.integer | np.floating


class EarlyStopping:
    """Decide when to stop training, and keep the best step.

    By default it stops once the best value is out of reach: it draws a line through the latter
    half of the run so far, extends it to the end of the budget, and allows for luck. So it holds
    on while the curve falls from a peak fast enough to set a record.

    Parameters
    ----------
    max_steps : float, optional
        The step at which training ends anyway. Give it if you know it.
    lower_is_better : bool
        False for a score such as accuracy.
    patience : int, optional
        Use the plain rule instead: stop at this many checks in a row without a gain. A check is
        one call of ``update``, whatever number of steps or epochs lies between.
    patience_steps : float, optional
        The plain rule, counted in steps.
    min_delta : float
        How much better than the last gain a value must be to count as the next. Small gains add up.
    warm_up : int
        Ignore this many checks at the start altogether.
    min_checks : int
        Never stop before this many checks. Unlike those of the warm-up, they can be the best.
    after_peak : bool
        Wait until the curve has passed a peak, and forget the best value before it, as Dubost et
        al. (2021) advise. A curve without a peak then runs to the end.
    unit : str
        What steps count, for the wording of ``reason``.

    Examples
    --------
    >>> stopper = EarlyStopping(max_steps=100)
    >>> next(step for step in range(1, 101) if stopper.update(step, abs(step - 10)))
    34
    >>> stopper.best_step
    10
    """

    # Shares of the budget. benchmarks/score_stopping.py chooses GRACE and LUCK.
    GRACE = 1 / 3  # no stop comes sooner, so that an early rise can turn
    QUIET = 0.1  # never stop this soon after a gain
    LUCK = 8.0  # in units of the scatter, for a whole budget; it shrinks with what is left
    NEGLIGIBLE = 0.002  # a gain of this share of the curve's range is none
    # Without a budget: wait until the run is WAIT times as long as at its last gain.
    WAIT = 3.0
    MIN_WAIT_CHECKS = 50

    def __init__(
        self,
        max_steps: float | None = None,
        lower_is_better: bool = True,
        *,
        patience: int | None = None,
        patience_steps: float | None = None,
        min_delta: float = 0.0,
        warm_up: int = 0,
        min_checks: int = 0,
        after_peak: bool = False,
        unit: str = "step",
    ) -> None:
        for name, size in (("max_steps", max_steps), ("patience_steps", patience_steps)):
            if size is not None and not (isinstance(size, _Number) and 0 < float(size) < math.inf):
                raise ValueError(f"{name} must be a positive number or None, got {size!r}.")
        for name, checks, least in (
            ("patience", 1 if patience is None else patience, 1),
            ("warm_up", warm_up, 0),
            ("min_checks", min_checks, 0),
        ):
            if not isinstance(checks, int | np.integer) or checks < least:
                raise ValueError(f"{name} counts checks: {least} or more, got {checks!r}.")
        if patience is not None and patience_steps is not None:
            raise ValueError("give patience or patience_steps, not both.")
        if not (isinstance(min_delta, _Number) and 0 <= min_delta < math.inf):
            raise ValueError(f"min_delta must be zero or positive, got {min_delta!r}.")
        if lower_is_better not in (True, False):
            raise ValueError(f"lower_is_better must be True or False, got {lower_is_better!r}.")
        self.max_steps, self.lower_is_better = max_steps, bool(lower_is_better)
        self.patience, self.patience_steps, self.min_delta = patience, patience_steps, min_delta
        self.warm_up, self.min_checks = warm_up, min_checks
        self.after_peak, self.unit = after_peak, unit
        self._plain = patience is not None or patience_steps is not None
        self._state = Progress()

    @property
    def best_step(self) -> float | None:
        """The step of the best value, or None before there is one."""
        return self._state.best_step

    @property
    def best_value(self) -> float | None:
        """The best value since the warm-up, or since the peak with ``after_peak``."""
        loss = self._state.best_loss
        return loss if loss is None or self.lower_is_better else -loss

    @property
    def improved(self) -> bool:
        """Whether the last check is the best so far: the time to save a checkpoint."""
        return self._state.best_step == self._state.last_step

    def update(self, step: float, value: float, model: Any = None) -> bool:
        """Take one check, and say whether to stop. The answer is worked out anew each time.

        With ``model``, of PyTorch or Keras, keep a copy of its weights at the best step.
        """
        state = self._state
        step, value = _number("step", step), _number("value", value)
        if not math.isfinite(step):
            raise ValueError(f"step must be finite, got {step}.")
        if state.checks and step <= state.last_step:
            raise ValueError(
                f"steps must rise, but {step} follows {state.last_step}. The order is "
                "update(step, value), and each run needs an EarlyStopping of its own."
            )
        if not state.checks:
            if self.max_steps is not None and step > self.max_steps:
                raise ValueError(f"the first step, {step}, is past max_steps, {self.max_steps}.")
            state.first_step = step
        state.checks += 1
        state.last_step = step
        if state.checks <= max(self.warm_up, 1):  # the clocks start when the warm-up ends
            state.last_gain = state.last_finite = (min(state.checks, self.warm_up), step)
        if state.checks > self.warm_up:
            if math.isfinite(value):
                self._record(step, value if self.lower_is_better else -value, model)
            else:
                state.nans += 1
        return self._cause() is not None

    def _record(self, step: float, loss: float, model: Any) -> None:
        state = self._state
        ended = state.add(loss)
        if ended and self.after_peak:
            self._look_for_peak()
        if state.best_loss is None or loss < state.best_loss:
            state.weights = None if model is None else copy_weights(model)
            state.best_loss, state.best_step = loss, step
        if state.gain_loss is None or loss < state.gain_loss - self._least_gain():
            state.gain_loss, state.last_gain = loss, (state.checks, step)
            state.in_reach = True
        elif ended and not self._plain:
            state.in_reach = not self._has_waited() or self._can_reach_the_best()

    def _look_for_peak(self) -> None:
        state, lows = self._state, self._state.lows
        # The detector takes far longer than a check, so it gets every fifth stretch at most. A
        # first peak needs a curve that has risen at some time and is falling now.
        unlikely = lows[-1] >= max(lows[-MIN_FIT:]) or lows == sorted(lows, reverse=True)
        if len(lows) % MIN_FIT or (unlikely and state.peak_step is None):
            return
        found = judge(np.array(state.steps, dtype=float), np.array(lows) / max(map(abs, lows)))
        state.move_peak(found.top.step if found.top and found.second_min else None)

    def _least_gain(self) -> float:
        state = self._state
        if self._plain or state.worst_low is None or state.best_loss is None:
            return self.min_delta
        return max(self.min_delta, self.NEGLIGIBLE * (state.worst_low - state.best_loss))

    def _has_waited(self) -> bool:
        state = self._state
        checks, quiet = state.since(state.last_gain)
        if self.patience is not None:
            return checks >= self.patience
        if self.patience_steps is not None:
            return quiet >= self.patience_steps
        if self.max_steps is None:
            at_gain = state.last_gain[1] - state.first_step
            return state.elapsed >= self.WAIT * at_gain and checks >= self.MIN_WAIT_CHECKS
        budget = self._budget()
        return state.elapsed >= self.GRACE * budget and quiet >= self.QUIET * budget

    def _budget(self) -> float:
        """Give the length of the whole run. Without a budget, suppose that it is half done."""
        state = self._state
        if self.max_steps is None:
            return 2 * state.elapsed
        return self.max_steps - state.first_step

    def _can_reach_the_best(self) -> bool:
        state = self._state
        if len(state.lows) < MIN_FIT or state.best_loss is None:
            return True
        level, slope, scatter = state.line()
        left = max(self._budget() - state.elapsed, 0)
        hope = level + min(slope, 0) * left - self.LUCK * scatter * left / self._budget()
        rounding = 1e-12 * abs(state.best_loss)
        return bool(hope < state.best_loss - self._least_gain() - rounding)

    def _cause(self) -> str | None:
        state = self._state
        if self.max_steps is not None and state.last_step >= self.max_steps:
            return "budget"
        if state.checks <= self.warm_up or state.checks < self.min_checks:
            return None
        checks, steps = state.since(state.last_finite)
        lost = checks >= 3 and steps >= self.QUIET * self._budget()
        if lost and (self.after_peak or not self._plain):
            return "diverged"
        if (self.after_peak and state.peak_step is None) or not self._has_waited():
            return None
        return "patience" if self._plain else None if state.in_reach else "out of reach"

    @property
    def reason(self) -> str:
        """The last answer of ``update`` in words, with what it rests on."""
        state, cause = self._state, self._cause()
        if not state.checks:
            return "Continue: there has been no check yet."
        checks, steps = state.since(state.last_gain)
        quiet = f"no gain for {count(checks, 'check')} ({count(steps, self.unit)})"
        end = "in a run twice as long" if self.max_steps is None else "within the budget"
        why = {
            "budget": "the budget is spent",
            "patience": quiet,
            "out of reach": f"{quiet}, and the trend will not beat the best value {end}",
        }.get(cause or "", quiet if checks else "the last check was a gain")
        if state.checks <= self.warm_up:
            why = why if cause else "the warm-up is not over"
        elif state.checks - state.last_finite[0] >= (1 if cause else 3):
            why = "the run has diverged, and its values are NaN or infinite"
        elif self.after_peak and state.peak_step is None:
            why += "; no peak has passed"
        text = f"{'Stop' if cause else 'Continue'} at {self._at(state.last_step)}: {why}."
        if state.best_step is None:
            return f"{text} No value can count as the best."
        text += f" The best value is {self.best_value:.6g}, at {self._at(state.best_step)}."
        if checks and state.best_step == state.steps[0]:
            text += " It is the very first one, which an untrained model can reach by chance."
        if checks and state.last_finite[0] == state.checks and state.is_falling(self._least_gain()):
            text += f" The curve is still {'falling' if self.lower_is_better else 'rising'}."
        if state.nans:
            text += f" {count(state.nans, 'value')} of NaN or infinity counted as no gain."
        return text

    def _at(self, step: float) -> str:
        return f"{self.unit} {number(step)}"

    def restore(self, model: Any) -> None:
        """Load the weights of the best step into ``model``."""
        if self._state.best_step is None:
            raise ValueError("there is no best step: every value was NaN or in the warm-up.")
        if self._state.weights is None:
            raise ValueError("no weights were kept; call update(step, value, model).")
        load_weights(model, self._state.weights)

    def state_dict(self) -> dict[str, Any]:
        """Give what a checkpoint should save. Apart from any weights, it is fit for JSON."""
        state = {name: copy.copy(value) for name, value in vars(self._state).items()}
        return state | {"lower_is_better": self.lower_is_better}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Go on from a saved state, with this stopper's own options: the budget may have grown."""
        if not isinstance(saved, dict) or saved.keys() != self.state_dict().keys():
            raise ValueError("this is not the state_dict() of an EarlyStopping.")
        if saved["lower_is_better"] != self.lower_is_better:
            raise ValueError(
                f"the state was saved with lower_is_better={saved['lower_is_better']}."
            )
        self._state = Progress(**{name: copy.copy(saved[name]) for name in vars(self._state)})

    def __repr__(self) -> str:
        return f"<EarlyStopping: {self.reason}>"


def _number(name: str, given: Any) -> float:
    """Give a Python number, keeping a whole step whole."""
    try:
        plain = given.item() if hasattr(given, "item") else given  # of NumPy or PyTorch
        return plain if name == "step" and type(plain) is int else float(plain)
    except (TypeError, ValueError, RuntimeError):
        raise ValueError(f"{name} must be one number, got {given!r:.60}.") from None
