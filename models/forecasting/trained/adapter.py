"""A model with channels and a rate of its own, as a forecaster of the config's."""

import math
from dataclasses import replace

import numpy as np

from keelwatch.models.arrays import Flags, Floats
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.forecaster import Trained, extended_back
from keelwatch.models.signals.stencils import interpolation_matrix

_MARGIN = 0.1  # of the training range, by which a value may pass it unremarked


class Adapted:
    def __init__(self, model: Trained, spec: Spec, watches_range: bool = True) -> None:
        own, columns = model.spec, (*spec.outputs, *spec.inputs)
        self._model, self.card = model, model.card
        self._columns = [columns.index(name) for name in (*own.outputs, *own.inputs)]
        self._planned = [spec.planned.index(name) for name in own.planned]
        self._static = [spec.static.index(name) for name in own.static]
        self._kept = [place for place, name in enumerate(own.outputs) if name in spec.outputs]
        self._outputs = [spec.outputs.index(own.outputs[place]) for place in self._kept]

        # A row that is a mean stands for the middle of its step. The model's present is as late as the rows allow.
        age, own_age = spec.step / 2 * spec.averaged, own.step / 2 * own.averaged
        present = min(own_age - age, 0)
        wanted = present - own_age - own.step * np.arange(float(own.window))[::-1]
        window = math.ceil((-age - wanted[0]) / spec.step - 0.01) + 1
        leads, own_leads = (
            spec.step * np.arange(1.0, spec.steps + 1),
            present + own.step * np.arange(1.0, own.steps + 1),
        )
        given = -age - spec.step * np.arange(float(window))[::-1]
        is_alike = window == own.window and np.allclose(given, wanted, rtol=0, atol=1e-6)
        self._to_past = None if is_alike else interpolation_matrix(given, wanted)
        self._to_plan = interpolation_matrix(leads, own_leads, width=2)
        self._to_leads = interpolation_matrix(np.append(wanted[-2:], own_leads), leads)
        self.spec = replace(spec, window=window, least_window=math.ceil(window * own.least_window / own.window))

        quantities = (*model.channels.outputs, *model.channels.inputs, *model.channels.static)
        self._names = [quantity.name.partition(":")[0] for quantity in quantities]
        lowest, highest = np.array([(quantity.lowest, quantity.highest) for quantity in quantities]).T
        self._middle, self._reach = (lowest + highest) / 2, (0.5 + _MARGIN) * (highest - lowest) + 1e-9 * abs(highest)
        self._reach[[quantity.floating or not watches_range for quantity in quantities]] = np.inf

    def predict(
        self, past: Floats, valid: Flags, planned: Floats | None = None, static: Floats | None = None
    ) -> Floats:
        past, enough = extended_back(past[..., self._columns], valid[..., self._columns], self.spec.least_window)
        past = np.where(enough[:, None, None], past if self._to_past is None else self._to_past @ past, np.nan)
        planned = None if planned is None else self._to_plan @ planned[..., self._planned]
        own = self._model.predict(past, past == past, planned, None if static is None else static[:, self._static])
        forecast = np.full((len(past), self.spec.steps, len(self.spec.outputs)), np.nan)
        known = np.concatenate([past[:, -2:, : own.shape[2]], own], axis=1)
        forecast[..., self._outputs] = self._to_leads @ known[..., self._kept]
        return forecast

    def unfamiliar(self, row: Floats, static: Floats) -> list[str]:
        """The channels and static values that are outside the range it was trained on."""
        outside = np.abs(np.concatenate([row[self._columns], static[self._static]]) - self._middle) > self._reach
        return [self._names[place] for place in np.flatnonzero(outside)]
