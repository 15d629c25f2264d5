"""Whether a sensor's samples are arriving as they are taken, which their stamps alone cannot show."""

import math
from collections import deque

_TOLERANCE = 1.2  # s, which lets a sensor send a second's samples together
_WATCHED = 5.0  # s
_DRIFT, _CREEP = 0.02, 2e-4  # s a second that a clock may lose while it keeps up, and while it does not


class Promptness:
    """The lag is arrival less stamp. A backlog shows as a lag above the least seen, or as one that is falling."""

    def __init__(self) -> None:
        self._least = math.inf
        self._recent: deque[tuple[float, float]] = deque()  # falling lags, so the first is the largest
        self._arrival = -math.inf

    def is_prompt(self, arrival: float, stamp: float) -> bool:
        lag, recent = arrival - stamp, self._recent
        elapsed, self._arrival = min(arrival - self._arrival, _WATCHED), arrival
        self._least = min(lag, self._least + elapsed * (_DRIFT if lag - self._least < _TOLERANCE else _CREEP))
        while recent and recent[-1][1] <= lag:
            recent.pop()
        if not recent or arrival - recent[-1][0] > 0.05:
            recent.append((arrival, lag))
        while arrival - recent[0][0] > _WATCHED:
            recent.popleft()
        return max(lag - self._least, recent[0][1] - lag) < _TOLERANCE
