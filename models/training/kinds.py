"""Every kind of forecast model that `train` fits, and the one path from runs to a stored model."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from keelwatch.models.errors import CheckError, InputError, needing_extra
from keelwatch.models.forecasting.linear.baselines import BASELINES
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.forecaster import Trained
from keelwatch.models.scoring.errors import ErrorTally
from keelwatch.models.signals.yaml_file import not_one_of
from keelwatch.models.store.card import Card, Channels, Layout
from keelwatch.models.store.folder import Arrays, Stored
from keelwatch.models.training.options import SAMPLING, Options, Settings, usual
from keelwatch.models.training.regression import fit_arx, fit_baseline, fit_polynomial
from keelwatch.models.training.session import Session
from keelwatch.models.training.state_space import fit_state_space
from keelwatch.models.training.windows import Run, Windows, about_the_newest

LEAST_EXAMPLES = 20
_MOST_SCORED = 20_000


class ClosedForm(NamedTuple):
    """A kind of model that is fitted by linear algebra, and so needs no torch."""

    defaults: Settings
    fit: Callable[[Spec, Windows, Options], Arrays]


CLOSED_FORMS: Mapping[str, ClosedForm] = {
    "linear": ClosedForm(usual("ridge", "own_past", *SAMPLING), partial(fit_polynomial, 1)),
    "cubic": ClosedForm(usual("ridge", "own_past", *SAMPLING), partial(fit_polynomial, 3)),
    "arx": ClosedForm(usual("ridge", "iterated", *SAMPLING, window=30), fit_arx),
    "state-space": ClosedForm(usual("order", *SAMPLING, window=30), fit_state_space),
    **{name: ClosedForm(usual(*SAMPLING, window=40), partial(fit_baseline, fit)) for name, fit in BASELINES.items()},
}


def defaults_of(kind: str) -> Settings:
    """Return the options that a kind of model uses, with their defaults, or raise InputError for an unknown kind."""
    if kind in CLOSED_FORMS:
        return CLOSED_FORMS[kind].defaults
    with needing_extra("train", f"--model {kind} is not one of {', '.join(CLOSED_FORMS)}, and a network"):
        from keelwatch.models.training.networks import FORECASTING
    if kind not in FORECASTING:
        raise InputError(f"--model: {not_one_of(kind, [*CLOSED_FORMS, *FORECASTING])}")
    return FORECASTING[kind].defaults


class Job(NamedTuple):
    """A kind of model, and the runs that it is to be fitted to and validated on."""

    kind: str
    spec: Spec
    channels: Channels
    training: Sequence[Run]
    validation: Sequence[Run]

    def fit(self, options: Options, session: Session) -> Stored:
        """Fit the model, and score it on the validation runs. A closed form is then fitted again with those too."""
        if options.relative and not self.channels.outputs[0].floating:
            return self._replace(channels=about_the_newest(self.channels)).fit(options, session)
        spec, started = self.spec, time.monotonic()
        steps = 1 if options.iterated else spec.steps
        sizes = spec.columns, steps, len(spec.outputs), len(spec.planned), len(spec.static)
        layout = Layout(options.window, *sizes, options.least_window)
        parts = [self.windows(self.training, layout, options.noise), self.windows(self.validation, layout)]
        account: dict[str, object] = {
            "runs": len(self.training),
            "validation_runs": len(self.validation),
            "examples": len(parts[0]),
        }
        runs = (*self.training, *self.validation)
        account["recordings"] = list(dict.fromkeys(Path(run.name).name for run in runs if run.name))
        account["fingerprints"] = sorted({run.fingerprint for run in runs if run.fingerprint})
        card = Card(
            job="forecast",
            kind=self.kind,
            layout=layout,
            options=asdict(options),
            channels=self.channels,
            training=account,
        )
        if self.kind not in CLOSED_FORMS:
            from keelwatch.models.training.export import fit_network

            model = fit_network(card, parts[0], parts[1], session)
            return model._replace(card=replace(model.card, scores=self._scores(model)))
        everything = self.windows([*self.training, *self.validation], layout)
        first, final = (CLOSED_FORMS[self.kind].fit(spec, windows, options) for windows in (parts[0], everything))
        account |= {"seconds": round(time.monotonic() - started)}
        return Stored(
            replace(card, scores=self._scores(Stored(card, _in_single_precision(first)))), _in_single_precision(final)
        )

    def windows(self, runs: Sequence[Run], layout: Layout, noise: float = 0.0) -> Windows:
        """Return the runs as examples, or raise CheckError if there are too few."""
        windows = Windows(runs, self.channels, layout, noise)
        if len(windows) < LEAST_EXAMPLES:
            seconds = (layout.window + layout.steps) * self.spec.step
            raise CheckError(
                f"too little data: {', '.join(run.name for run in runs)} gives {len(windows)} stretches of"
                f" {seconds:.3g} s in which every channel is there, and {LEAST_EXAMPLES} is the least"
            )
        return windows

    def _scores(self, model: Stored) -> dict[str, object]:
        """Return the card's scores. `error` is RMSE over the training deviation, pooled over leads and outputs."""
        windows = self.windows(self.validation, replace(model.card.layout, steps=self.spec.steps))
        scale = windows.scaling.scale[: len(self.spec.outputs)]
        scores: dict[str, object] = {}
        for prefix, tally in zip(("", "persistence_"), tallied(Trained(model), windows, _MOST_SCORED), strict=True):
            rmse = tally.errors().rmse
            by_output = {name: [float(f"{e:.4g}") for e in rmse[:, i]] for i, name in enumerate(self.spec.outputs)}
            error = round(float(np.mean(np.sqrt(np.mean(rmse**2, axis=0)) / scale)), 5)
            scores |= {f"{prefix}error": error, f"{prefix}rmse": by_output}
        return scores


def tallied(model: Trained, windows: Windows, most: int | None = None) -> tuple[ErrorTally, ErrorTally]:
    """Return the model's errors, and those of persistence on the same windows."""
    ours, persistence = ErrorTally(), ErrorTally()
    for tally in (ours, persistence):
        tally.widen_range(windows.outcomes)
    for places in windows.chunks(most):
        past, planned, static, future = windows.raw(places)
        try:
            ours.add(model.predict(past, past == past, planned, static), future)
        except FloatingPointError:
            raise CheckError("the model is unstable: its forecast runs away; try a larger ridge") from None
        persistence.add(np.broadcast_to(windows.present(places)[:, None], future.shape), future)
    return ours, persistence


def _in_single_precision(arrays: Arrays) -> Arrays:
    return {name: array.astype(np.float32) if name == "weights" else array for name, array in arrays.items()}
