"""One limit: a warning when passing it is forecast, and an alarm when that is measured."""

import math
from collections.abc import Iterator

import numpy as np

from keelwatch.daemon.config.bridge import Limit
from keelwatch.daemon.decisions.alerts import AlertBoard
from keelwatch.daemon.decisions.running_statistic import RunningStatistic
from keelwatch.daemon.events import Moment
from keelwatch.daemon.messages import Alert, Message
from keelwatch.daemon.messages.wording import amount
from keelwatch.models.forecasting.uncertainty.predictive import PredictiveEnsemble
from keelwatch.models.signals.history import History

RELEASE = 0.9  # of the limit
ALARM_HOLD = 30.0  # s under RELEASE before an alarm ends: longer than any roll period
WARNING_RELEASE = 0.8  # of its probability
SHORTEST_WARNING = 1.0  # s
_RELEASE_LOOKAHEAD = 1.5  # times the lookahead must be clear for a warning to end, so it does not drop between crests
_RENEWAL_GROWTH = 1.1  # while the peak is still growing, an alarm is renewed each time that it grows by this
_SAME_PEAK = 1.002  # a peak that is higher by less reads the same to three digits
_RENEWAL_LEAD = 2.0  # s by which the time left must change for a warning to be renewed
_LONGEST_SAMPLE = 2.0  # s: the most time that one sample counts for
_STATISTICS = {"value": "{}", "maximum": "{}", "rms": "RMS {}", "significant": "significant {}"}


class LimitWatch:
    """Holds count only time in which the channel was seen, so a gap never ends an alert."""

    def __init__(self, name: str, limit: Limit, unit: str, board: AlertBoard) -> None:
        self.name, self.limit, self._unit, self._board = name, limit, unit, board
        self.is_of_samples = limit.is_of_samples  # read for every sample
        self._subject = _STATISTICS[limit.statistic].format(limit.channel)
        self._hold, self._release = (limit.window, 1.0) if limit.statistic == "maximum" else (ALARM_HOLD, RELEASE)
        self._alarm_left = self._warning_left = 0.0  # s
        self._has_seen_window = False
        self._peak = self._announced_peak = 0.0
        self._lead = self._chance = 0.0  # of the warning, as announced
        self._last_measured = -math.inf
        self._changed = True

    @property
    def alarm_left(self) -> float:
        """Seconds of data after which the alarm ends, if the channel stays low; 0 if there is no alarm."""
        return max(self._alarm_left, 0.0)

    def resume(self, alert: Alert, alarm_left: float = math.inf) -> None:
        """An alarm from before a restart or a change of limit must be seen to end, like any other."""
        if alert.active and alert.priority == "alarm":
            self._alarm_left, self._peak = min(self._hold, alarm_left), alert.peak or 0.0

    def measured(self, time: float, size: float, period: float) -> bool:
        """Take one absolute value, and say whether there is something to announce."""
        seen = min(max(time - self._last_measured, 0), 2 * period, _LONGEST_SAMPLE)
        self._last_measured = time
        if size > self.limit.above:
            self._alarm_left = self._hold
        elif self._alarm_left > 0:
            self._alarm_left = self._hold if size > self._release * self.limit.above else self._alarm_left - seen
            if self._alarm_left <= 0:
                self._peak, self._changed = 0.0, True
        if size > max(self._peak, self.limit.above):
            self._peak = size
            self._changed |= size > _RENEWAL_GROWTH * self._announced_peak
        else:  # the crest has passed, so its true height is told
            self._changed |= self._peak > _SAME_PEAK * self._announced_peak
        return self._changed

    def summarised(self, time: float, statistic: RunningStatistic, history: History) -> bool:
        """Take the present value of the limit's statistic, and say whether there is something to announce."""
        if statistic.value is None:
            return False
        if statistic.is_whole != self._has_seen_window:
            self._has_seen_window, self._changed = statistic.is_whole, True
        if self.is_of_samples:
            self._look_back(history)
        else:
            self._judge_statistic(time, statistic.value, statistic, history.step)
        return self._changed

    def _look_back(self, history: History) -> None:
        """A maximum counts the whole window, whatever the limit was then and whether or not the daemon restarted."""
        if passed := history.last_exceedance(self.limit.channel, self.limit.above, self.limit.window):
            self._alarm_left = max(self._alarm_left, min(self._hold - passed.age + _LONGEST_SAMPLE, self._hold))
            if passed.peak > _SAME_PEAK * self._peak:
                self._peak, self._changed = passed.peak, True

    def _judge_statistic(self, time: float, value: float, statistic: RunningStatistic, step: float) -> None:
        """With `raise_after` of 120 s and `clear_mean` of 600 s, this is CAP 437's rule for significant heave rate.

        With no record of the statistic's past, as after a start, a value past the limit raises the alarm at once.
        """
        limit, is_alarmed = self.limit, self._alarm_left > 0
        if not is_alarmed and value > limit.above and min(statistic.recent(limit.raise_after)) <= limit.above:
            return
        if not (is_alarmed and limit.clear_mean and value <= limit.above):
            self.measured(time, value, step)
        elif np.mean(statistic.recent(limit.clear_mean)) <= limit.above:
            self._alarm_left, self._peak, self._changed = 0.0, 0.0, True

    def forecast(self, ensemble: PredictiveEnsemble) -> bool:
        """Say whether there is something to announce."""
        channel, step = self.limit.channel, ensemble.step
        lookahead = self.limit.lookahead * (_RELEASE_LOOKAHEAD if self._warning_left > 0 else 1)
        leads = min(max(round(lookahead / step), 1), ensemble.leads)
        futures = ensemble.errors([channel], leads)
        if (errors := futures[0] if futures else ensemble.guessed_errors(channel, leads)) is None:
            return self._changed
        beyond = np.abs(errors + ensemble.means[channel][:leads, None].astype(np.float32)) > self.limit.above
        passes = beyond.any(axis=0)
        chance = np.count_nonzero(passes) / passes.size
        was_warning = self._warning_left > 0
        if chance >= self.limit.probability:
            lead = float(np.median(beyond.argmax(axis=0)[passes]) + 1) * step
            if not was_warning or abs(lead - self._lead) >= _RENEWAL_LEAD:
                self._lead, self._chance, self._changed = lead, chance, self._changed or self._alarm_left <= 0
        if was_warning:
            lasts = chance >= WARNING_RELEASE * self.limit.probability
            self._warning_left = max(self._warning_left - step, 1e-9 * lasts)
            self._changed |= self._warning_left <= 0
        elif chance >= self.limit.probability:
            self._warning_left = SHORTEST_WARNING
        return self._changed

    def announce(self, moment: Moment) -> Iterator[Message]:
        self._changed, self._announced_peak = False, self._peak
        name, channels = self.name, [self.limit.channel]
        if self._alarm_left > 0:
            if self._peak:  # an alarm recalled with no peak stands as it was told
                text = f"{self._subject} reached {self._peak_told}, past the limit of {self._bound}"
                yield from self._board.activate(name, moment, "alarm", text, channels, peak=round(self._peak, 6))
        elif self._warning_left > 0:
            cause = f"{self._subject} is forecast to pass {self._bound}"
            text = f"{cause} in about {self._lead:.2g} s ({self._chance:.0%} likely)"
            expected = None if moment.stamp is None else round(moment.stamp + self._lead, 3)
            yield from self._board.activate(name, moment, "warning", text, channels, expected=expected, cause=cause)
        else:
            yield from self._board.clear(name, moment, f"{self._subject} is within {self._bound}{self._over}")

    @property
    def _bound(self) -> str:
        return amount(self.limit.above, self._unit)

    @property
    def _peak_told(self) -> str:
        """To three digits, or to as many more as it takes to read higher than the limit."""
        digits = next((n for n in (3, 4, 5) if float(f"{self._peak:.{n}g}") > self.limit.above), 6)
        return amount(self._peak, self._unit, digits)

    @property
    def _over(self) -> str:
        if self.limit.statistic == "value":
            return ""
        minutes = f"{self.limit.window / 60:.3g} min"
        return f" over {minutes}" if self._has_seen_window else f" so far, but {minutes} have not been seen"
