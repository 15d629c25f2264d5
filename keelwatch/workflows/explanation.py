"""Why a forecast says what it does: its blend, having learned from the recordings, explained at moments in them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keelwatch.daemon.config import Config
from keelwatch.models.arrays import Floats
from keelwatch.models.errors import CheckError
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.store.card import Card
from keelwatch.models.training.explaining import Explanation, shapley_values
from keelwatch.models.training.windows import Run, whole_stretches
from keelwatch.workflows.evaluation import Replay, futures, lead_place

LEARNT_FROM = 3600  # steps at the end of the last run
PLAN = "plan"
_BACKGROUND = 6
_LAG_EDGES = (0, 1, 2, 4, 8, 16, 32, 128)  # rows back


class Explained(NamedTuple):
    """The groups run through `lags` within each of `channels`."""

    outputs: list[str]
    channels: list[str]
    lags: list[str]
    lead: float  # s
    newest: Floats  # [case, channel]
    explanation: Explanation
    models: dict[str, Card | None]  # those in the blend, with the cards of the trained ones
    recordings: list[tuple[str, float]]  # each one's name and seconds
    warnings: list[str]

    @property
    def values(self) -> Floats:
        """[case, channel, lag, output]"""
        return self.explanation.values.reshape(-1, len(self.channels), len(self.lags), len(self.outputs))


def explain(name: str, config: Config, spec: Spec, runs: Sequence[Run], lead: float | None, cases: int) -> Explained:
    place = lead_place(spec, lead or min(5, spec.steps * spec.step))
    last = runs[-1].part(-LEARNT_FROM, None)
    replay = Replay(name, config, spec, last)
    for step in range(len(last.rows)):
        replay.step(step)
    window, columns = max(model.spec.window for model in replay.blend.models.values()), (*spec.outputs, *spec.inputs)
    live = np.flatnonzero(np.isfinite(last.rows).mean(axis=0) > 0.5)
    planned = [columns.index(column) for column in spec.planned]

    rng = np.random.default_rng(0)
    rows = _windows(runs, live.tolist(), window, spec.steps * bool(planned), cases + _BACKGROUND, rng)

    def predict(flat: Floats) -> Floats:
        stretches = np.full((len(flat), rows.shape[1], len(columns)), np.nan)
        stretches[..., live] = flat.reshape(len(flat), -1, len(live))
        plan = stretches[:, window:, planned] if planned else None
        return replay.blend.predict(stretches[:, :window], plan)[:, place]

    flat = rows.reshape(len(rows), -1)
    if not len(known := np.flatnonzero(np.isfinite(predict(flat)).all(axis=0))):
        raise CheckError("there is no forecast to explain: that needs about a minute of every channel in a model")
    edges = [edge for edge in _LAG_EDGES if edge < window]
    lags = [_span(first, end - 1, spec.step) for first, end in itertools.pairwise([*edges, window])] + [PLAN] * bool(
        planned
    )
    lag_of = np.append(np.digitize(np.arange(window)[::-1], edges) - 1, np.full(rows.shape[1] - window, len(edges)))
    names = [columns[i].partition(":")[0] for i in live]
    channels = list(dict.fromkeys(names))
    groups = (np.array([channels.index(name) for name in names]) * len(lags) + lag_of[:, None]).ravel()
    explanation = shapley_values(lambda x: predict(x)[:, known], flat[_BACKGROUND:], flat[:_BACKGROUND], groups, rng)
    newest = rows[_BACKGROUND:, window - 1, [names.index(name) for name in channels]]
    outputs, cards = [spec.outputs[i] for i in known], replay.cards()
    return Explained(
        outputs,
        channels,
        lags,
        (place + 1) * spec.step,
        newest,
        explanation,
        models={label: cards.get(label) for label in replay.blend.models},
        recordings=[(run.name, len(run.rows) * spec.step) for run in runs],
        warnings=[f"{model} failed: {why}" for model, why in replay.blend.failures.items()],
    )


def _windows(
    runs: Sequence[Run], live: list[int], past: int, ahead: int, count: int, rng: np.random.Generator
) -> Floats:
    rows = np.concatenate([np.pad(run.rows[:, live], ((1, 0), (0, 0)), constant_values=np.nan) for run in runs])
    starts = whole_stretches(rows, past + ahead) - past - ahead
    if len(starts) <= 2 * _BACKGROUND:
        raise CheckError(f"too little data: a case needs {past + ahead} steps in which every channel is there")
    return np.asarray(futures(rows, past + ahead)[rng.choice(starts, min(count, len(starts)), replace=False)])


def _span(first: int, last: int, step: float) -> str:
    return (
        "now" if not last else f"{first * step:.3g} s" if first == last else f"{first * step:.3g}-{last * step:.3g} s"
    )
