"""A self-tuning filter bank on the newest rows, and a second one on a long past at a lower rate."""

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from keelwatch.models.errors import InputError
from keelwatch.models.store.card import Layout
from keelwatch.models.training.network import Network, perceptron
from keelwatch.models.training.networks.self_tuning import SelfTuning, autocorrelation, log_power
from keelwatch.models.training.options import Options
from keelwatch.models.training.session import Examples

_FINE_ROWS = 40
_POOLED = 5  # rows in a coarse row
_NEWEST = 10  # rows that the coarse filters also read singly
_FILTERS, _LAGS = 16, 20
_STRETCHES = 8  # of the window, whose powers show how the shaking has grown or died away
_MEMORIES = (1.0, 1.0, 5.0)  # e-foldings across the window, for the three autocorrelations


class TwoScale(Network):
    """A short window cannot resolve a resonance whose period is as long as itself, so a long one is added to it.

        forecast = fine forecast + size · Σ mixⱼ · filterⱼ((coarse rows - their mean) / size)

    `size` is the output's largest departure from its mean in the window. A perceptron gives the mix from the coarse
    rows' autocorrelations. Like `SelfTuning`, it is invariant to the signal's scale and level.
    """

    defaults = {**SelfTuning.defaults, "window": 800, "least_window": _FINE_ROWS, "width": 128}
    shifts: Tensor
    recency: Tensor

    def __init__(self, layout: Layout, options: Options) -> None:
        super().__init__(layout, options)
        if layout.window < _FINE_ROWS:
            raise InputError(f"--set: window must be at least {_FINE_ROWS} for this kind of model")
        rows = self._rows = layout.window // (_POOLED * _STRETCHES) * _STRETCHES
        self.fine = SelfTuning(replace(layout, window=_FINE_ROWS), options)
        self.filters = nn.Linear(rows + _NEWEST, _FILTERS * layout.steps, bias=False)
        self.tuner = perceptron(len(_MEMORIES) * (_LAGS + 1) + _STRETCHES, _FILTERS, options, nn.SiLU)
        nn.init.zeros_(self.filters.weight)
        self.register_buffer("shifts", (torch.arange(rows) - torch.arange(_LAGS + 1)[:, None]).clamp(min=0), False)
        self.register_buffer(
            "recency", torch.exp(torch.tensor(_MEMORIES)[:, None] * torch.linspace(-1, 0, rows)), False
        )

    def begin(self, examples: Examples, rng: np.random.Generator) -> None:
        batches = (examples.take(rng.integers(len(examples), size=1000), rng) for _ in range(20))
        features, targets = zip(*((self._newest(torch.from_numpy(x)).clone(), y) for x, y in batches), strict=True)
        self.fine.fit_plain(torch.cat(features), torch.from_numpy(np.concatenate(targets)))

    def _newest(self, features: Tensor) -> Tensor:
        return features[:, self.layout.past - self.fine.layout.past :]

    def forward(self, features: Tensor) -> Tensor:
        layout = self.layout
        own = self.parts(features)[0][:, -self._rows * _POOLED :, : layout.outputs].transpose(1, 2)
        own = own - own.mean(dim=2, keepdim=True)
        size = own.abs().amax(dim=2, keepdim=True) + 1e-30
        own = own / size
        coarse = own.reshape(-1, layout.outputs, self._rows, _POOLED).mean(dim=3)
        changes = coarse - coarse[..., self.shifts[1]]
        descriptors = [
            part
            for series, recency in zip((coarse, changes, changes), self.recency, strict=True)
            for part in autocorrelation(series, self.shifts, recency)
        ]
        descriptors += [log_power(stretch**2) for stretch in changes.chunk(_STRETCHES, dim=2)]
        mix = self.tuner(torch.cat(descriptors, dim=2)).unsqueeze(2)
        filtered = self.filters(torch.cat([coarse, own[..., -_NEWEST:]], dim=2))
        tuned = (mix @ filtered.reshape(-1, layout.outputs, _FILTERS, layout.steps))[:, :, 0]
        usual = self.fine.usual_error
        forecast: Tensor = self.fine(self._newest(features)) + (tuned * size * (usual / usual.max())).transpose(1, 2)
        return forecast

    def loss(self, features: Tensor, targets: Tensor) -> Tensor:
        return self.fine.loss_of(self(features) - targets)
