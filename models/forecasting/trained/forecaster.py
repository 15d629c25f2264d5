"""A forecaster from a model folder."""

import functools
import math

import numpy as np

from keelwatch.models.arrays import Flags, Floats, Indices, Singles
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.scaling import Scaling
from keelwatch.models.store.folder import Arrays, Stored
from keelwatch.models.store.runtime import Device, Function, load_network


class Trained:
    """It needs every channel that it was trained on, through its window or as much of that as its card allows."""

    def __init__(self, model: Stored, device: Device = "cpu") -> None:
        channels, layout = model.card.channels, model.card.layout
        assert channels is not None
        self.card, self.channels, self.layout = model.card, channels, layout
        self.scaling = Scaling(channels)
        outputs = len(channels.outputs)
        self.spec = Spec(
            tuple(self.scaling.names[:outputs]),
            tuple(self.scaling.names[outputs:]),
            channels.step,
            round(channels.horizon / channels.step),
            channels.planned,
            tuple(value.name for value in channels.static),
            channels.averaged,
            layout.window,
            min(layout.least_window or layout.window, layout.window),
        )
        self._function: Function = load_network(model, device) if model.graph else _plain(model.arrays, outputs)

    def predict(
        self, past: Floats, valid: Flags, planned: Floats | None = None, static: Floats | None = None
    ) -> Floats:
        """With no plan, the planned inputs are taken to stay as they are."""
        spec = self.spec
        past, whole = extended_back(past, valid, spec.least_window)
        forecast = np.full((len(past), spec.steps, len(spec.outputs)), np.nan)
        if whole.any():
            if planned is None:
                planned = past[:, -1:, self.scaling.planned].repeat(spec.steps, axis=1)
            static = np.empty((len(past), 0)) if static is None else static
            ahead = self._answer if self.layout.steps == spec.steps else self._rolled_out
            with np.errstate(all="ignore"):
                forecast[whole] = means = ahead(past[whole], planned[whole], static[whole])
            if not math.isfinite(means.sum()):
                raise FloatingPointError("it gave a value that is not finite")
        return forecast

    def _answer(self, past: Floats, planned: Floats, static: Floats) -> Floats:
        return self.scaling.values(past, self._function(self.scaling.features(past, planned, static)))

    def _rolled_out(self, past: Floats, planned: Floats, static: Floats) -> Floats:
        """A one-step model, fed its own answers. Inputs follow the plan, or stay as they are."""
        outputs = len(self.spec.outputs)
        values = [past[:, -1:, :outputs] + (past[:, -1:, :outputs] - past[:, -2:][:, :1, :outputs]) / 2]
        for lead in range(self.spec.steps):
            values.append(self._answer(past, planned[:, lead : lead + 1], static))
            row = past[:, -1:].copy()
            row[..., :outputs] = (values[-2] + values[-1]) / 2 if self.spec.averaged else values[-1]
            row[..., self.scaling.planned] = planned[:, lead : lead + 1]
            past = np.concatenate([past[:, 1:], row], axis=1)
        return np.concatenate(values[1:], axis=1)


def extended_back(past: Floats, valid: Flags, least: int) -> tuple[Floats, Flags]:
    """Return windows [batch, row, column] in which the first row after the last gap stands in for all before it.

    Also return which of them have `least` whole rows after that gap.
    """
    if valid.all():
        return past, np.ones(len(past), bool)
    rows = np.arange(past.shape[1])
    first = np.where(valid.all(axis=2), 0, rows + 1).max(axis=1, keepdims=True)
    places = np.maximum(rows, np.minimum(first, rows[-1]))
    return np.take_along_axis(past, places[..., None], axis=1), len(rows) - first[:, 0] >= least


def monomials(variables: Singles, terms: Indices) -> Singles:
    """Each of terms[K, degree] multiplies some of the variables; -1 stands for 1."""
    padded = np.concatenate([variables, np.ones((len(variables), 1), np.float32)], axis=1)
    return np.asarray(functools.reduce(np.multiply, (padded.take(factor, axis=1) for factor in terms.T)))


def _plain(arrays: Arrays, outputs: int) -> Function:
    """Plain arrays are an affine map of all the features, or for each lead a polynomial in some."""
    weights = arrays["weights"]

    def affine(features: Singles) -> Singles:
        return np.asarray(features @ weights[:-1] + weights[-1]).reshape(len(features), -1, outputs)

    def polynomial(features: Singles) -> Singles:
        leads = zip(arrays["variables"], weights, strict=True)
        return np.stack([monomials(features[:, picked], arrays["terms"]) @ gains for picked, gains in leads], axis=1)

    return polynomial if "terms" in arrays else affine
