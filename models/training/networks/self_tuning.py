"""A bank of linear filters that a small network mixes for each window. It is invariant to the signal's scale."""

import numpy as np
import torch
from torch import Tensor, nn

from keelwatch.models.store.card import Layout
from keelwatch.models.training.network import Network, perceptron
from keelwatch.models.training.options import SAMPLING, SCHEDULE, Options, usual
from keelwatch.models.training.ridge import Moments
from keelwatch.models.training.session import Examples

_FILTERS = 12
_LAGS = 12  # of the autocorrelations that it is tuned by
_FIRST_STEP = 0.5  # of the loss


class SelfTuning(Network):
    """Forecasts every output with the same weights, from its own past and the inputs that are correlated with it.

        change = size · (ridge filter + Σ mixⱼ · filterⱼ)(differences / size)

    `size` is the window's largest difference. A perceptron gives the mix from the autocorrelations of the first and
    second differences, and from how far the correlated inputs disagree with the output.
    """

    defaults = usual(
        *SCHEDULE,
        *SAMPLING,
        window=40,
        width=96,
        depth=2,
        learning_rate=0.002,
        batch=256,
        epoch_size=50_000,
        relative=True,
    )
    usual_error: Tensor
    shifts: Tensor
    recency: Tensor

    def __init__(self, layout: Layout, options: Options) -> None:
        super().__init__(layout, options)
        steps, descriptors = layout.window - 1, 2 * _LAGS + 7 + layout.static
        self.plain = nn.Linear(steps, layout.steps, bias=False)
        self.filters = nn.Linear(3 * steps, _FILTERS * layout.steps, bias=False)
        self.tuner = perceptron(descriptors, _FILTERS * 2, options, nn.SiLU)
        nn.init.zeros_(self.filters.weight)
        self.register_buffer("usual_error", torch.ones(layout.steps))
        self.register_buffer("shifts", (torch.arange(steps) - torch.arange(_LAGS + 1)[:, None]).clamp(min=0), False)
        self.register_buffer("recency", torch.exp(torch.linspace(-2, 0, steps)), False)

    def begin(self, examples: Examples, rng: np.random.Generator) -> None:
        self.fit_plain(*map(torch.from_numpy, examples.take(rng.integers(len(examples), size=20_000), rng)))

    def fit_plain(self, features: Tensor, targets: Tensor) -> None:
        """Fit the plain linear predictor by ridge regression, and note the deviation of its errors."""
        changes = self._changes(features)[:, : self.layout.outputs].flatten(0, 1).numpy()
        ahead = (targets - self.present(features)).transpose(1, 2).flatten(0, 1).numpy()
        moments = Moments.of([(changes, ahead[..., None])])
        weights = moments.solve(np.full(changes.shape[1], 1e-4 * np.mean(changes**2) + 1e-30))[..., 0]
        self.plain.weight.data.copy_(torch.from_numpy(weights.T))
        self.usual_error.copy_(torch.from_numpy((ahead - changes @ weights).std(axis=0) + 1e-12))

    def _changes(self, features: Tensor) -> Tensor:
        """Return the window's first differences, as [batch, column, row]."""
        past = self.parts(features)[0].transpose(1, 2)
        return past[..., 1:] - past[..., :-1]

    def forward(self, features: Tensor) -> Tensor:
        layout, changes = self.layout, self._changes(features)
        sizes = changes.abs().amax(dim=2, keepdim=True) + 1e-30
        shapes, size = changes / sizes, sizes[:, : layout.outputs]
        own = shapes[:, : layout.outputs]

        # What the other columns make of each output: each is scaled to it, and counts by how well it then fits.
        power = (shapes**2).sum(dim=2) + 1e-6
        shared = own @ shapes.transpose(1, 2)
        squared_correlation = shared**2 / (power[:, : layout.outputs, None] * power[:, None])
        others = (torch.arange(layout.columns) >= layout.outputs).to(features)
        weight = others * squared_correlation**4 / (1.0001 - squared_correlation)
        total = weight.sum(dim=2, keepdim=True)
        disagreement = (weight * shared / power[:, None]) @ shapes / (total + 1) - own * total / (total + 1)

        second_differences = own - own[..., self.shifts[1]]
        descriptors = [
            *autocorrelation(own, self.shifts, self.recency),
            *autocorrelation(second_differences, self.shifts, self.recency),
            torch.log1p(total) / 4,
            log_power(disagreement**2),
            log_power(own[..., -4:] ** 2),
            log_power(second_differences[..., -4:] ** 2),
            log_power(own.mean(2, True) ** 2),
        ]
        descriptors.append(self.parts(features)[2][:, None].expand(-1, layout.outputs, -1))
        near, far = self.tuner(torch.cat(descriptors, dim=2)).unsqueeze(-1).chunk(2, dim=2)
        tuning = near + (far - near) * torch.linspace(0, 1, layout.steps).to(features) ** 0.4
        filtered = self.filters(torch.cat([own, second_differences, disagreement], dim=2)).reshape(
            -1, layout.outputs, _FILTERS, layout.steps
        )
        tuned = (filtered * tuning).sum(dim=2) * (self.usual_error / self.usual_error[0]) * 0.3
        change: Tensor = (self.plain(own) + tuned) * size
        return self.present(features) + change.transpose(1, 2)

    def loss(self, features: Tensor, targets: Tensor) -> Tensor:
        return self.loss_of(self(features) - targets)

    def loss_of(self, errors: Tensor) -> Tensor:
        squares = (errors / self.usual_error[:, None]) ** 2
        # The root keeps a few rough records from drowning all the smooth ones.
        return _FIRST_STEP * (squares[:, 0] + 0.01).pow(0.75).mean() + (1 - _FIRST_STEP) * torch.mean(squares)


def autocorrelation(series: Tensor, shifts: Tensor, recency: Tensor) -> tuple[Tensor, Tensor]:
    """Return the autocorrelation from lag 1 on, with rows weighted by `recency`, and the log power.

    `shifts` [lag, row] has the place of the row that is so many before each.
    """
    products = (series[..., shifts] @ (series * recency).unsqueeze(-1))[..., 0]
    return products[..., 1:] / (products[..., :1] + 1e-6), torch.log(products[..., :1] + 1e-4) / 3


def log_power(squares: Tensor) -> Tensor:
    return torch.log(squares.mean(dim=2, keepdim=True) + 1e-6) / 4 + 1
