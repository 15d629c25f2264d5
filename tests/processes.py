"""A process whose best forecast is known, and ways to put models to it."""

import numpy as np
from scipy.signal import lfilter

from keelwatch.models.forecasting.catalogue import built_in
from keelwatch.models.forecasting.ensemble.blend import Blend
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.signals.channels import CHANNELS
from keelwatch.models.training.kinds import Job, defaults_of
from keelwatch.models.training.options import chosen_options
from keelwatch.models.training.session import Session
from keelwatch.models.training.windows import Run, surveyed

SPEC = Spec(outputs=("heave", "roll"), inputs=("roll_rate",), step=1.0, steps=10)
OSCILLATOR = [1, -1.5, 0.9]
QUIETLY = Session(device="cpu", quiet=True)


def process(length, seed=0):
    return lfilter([1], OSCILLATOR, np.random.default_rng(seed).standard_normal((length, 3)), axis=0)


def adaptive(spec=SPEC):
    return built_in()["adaptive"](spec)


def drive(models, rows, spec=SPEC):
    blend, predictions = Blend(spec, {str(i): model for i, model in enumerate(models)}), []
    for row in rows:
        predictions.append(blend.forecast(list(row)))
        blend.learn(row[: len(spec.outputs)], predictions[-1])
    return np.array([prediction.mean for prediction in predictions]), np.array(
        [prediction.half_width for prediction in predictions]
    )


def outcomes(rows):
    return np.lib.stride_tricks.sliding_window_view(rows[1:, :2], SPEC.steps, axis=0).swapaxes(1, 2)


def fitted(kind, spec=SPEC, records=None, session=QUIETLY, **settings):
    """Networks are kept tiny. The last record validates."""
    records = records or [process(1200, seed) for seed in (11, 12, 13)]
    runs = [Run(str(i), rows, rows[:, : len(spec.outputs)]) for i, rows in enumerate(records)]
    defaults, small = defaults_of(kind), {"width": 16, "depth": 1, "epochs": 4, "batch": 64, "learning_rate": 0.01}
    small |= {"window": 160} if kind == "two-scale" else {}
    options = chosen_options(defaults, {key: value for key, value in small.items() if key in defaults} | settings)
    return Job(kind, spec, surveyed(runs[:-1], spec, CHANNELS), runs[:-1], runs[-1:]).fit(options, session)
