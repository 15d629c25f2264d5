"""A search over a model's options, which several machines can share through a database."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from keelwatch.models.errors import CheckError, InputError, needing_extra
from keelwatch.models.training.options import LONGEST_WINDOW, Settings

Sampler = Literal["tpe", "gp", "random", "mmgo"]
Trial = Callable[[Settings], float]

# Each is a share of the kind's default, from the first to the second, searched in logarithms.
_RANGES: Mapping[str, tuple[float, float]] = {
    "window": (0.25, 3),
    "width": (0.12, 3),
    "depth": (0.25, 1.5),
    "learning_rate": (0.03, 3),
    "batch": (0.5, 4),
}


class Search(NamedTuple):
    """A hyperparameter search by Optuna."""

    trials: int
    sampler: Sampler = "tpe"
    storage: str | None = None  # a database URL
    study: str = "keelwatch"

    def best(self, defaults: Settings, fixed: Settings, trial: Trial, seed: int) -> Settings:
        """Run the trials, and return the options with the least error in the whole study, other machines' included."""
        with needing_extra("train", "--tune"):
            import optuna

            from keelwatch.models.training.papers.capsizing_moment.optimiser import GazelleSampler
        space = {name: range_ for name, range_ in _space(defaults).items() if name not in fixed}
        if not space:
            raise InputError("--tune: this model has no option left to search")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            study = optuna.create_study(study_name=self.study, storage=self.storage, load_if_exists=True)
        except Exception as error:  # each database driver has errors of its own, and they may hold the password
            raise InputError(f"--storage: cannot be opened as a database URL ({type(error).__name__})") from None
        own_seed = None if self.storage else seed  # machines that share a study must not all try the same options
        with warnings.catch_warnings(action="ignore"):
            samplers: dict[str, Callable[[], optuna.samplers.BaseSampler]] = {
                "tpe": lambda: optuna.samplers.TPESampler(seed=own_seed, n_startup_trials=5),
                "gp": lambda: optuna.samplers.GPSampler(seed=own_seed, n_startup_trials=5),
                "random": lambda: optuna.samplers.RandomSampler(own_seed),
                "mmgo": lambda: GazelleSampler(self.trials, own_seed),
            }
            study.sampler = samplers[self.sampler]()
            if not study.trials:
                study.enqueue_trial({name: defaults[name] or space[name].low for name in space})
            for _ in range(self.trials):
                asked = study.ask(space)
                try:
                    study.tell(asked, trial({**fixed, **asked.params}))
                except CheckError:  # such as a window that is longer than the runs
                    study.tell(asked, state=optuna.trial.TrialState.FAIL)
        if not study.get_trials(states=[optuna.trial.TrialState.COMPLETE]):
            raise CheckError("--tune: no trial could be trained; try once without it to see why")
        return {**study.best_params, **fixed}


def _space(defaults: Settings) -> dict[str, Any]:
    from optuna.distributions import FloatDistribution, IntDistribution

    space: dict[str, Any] = {}
    for name in defaults.keys() & _RANGES.keys():
        low, high = (share * defaults[name] for share in _RANGES[name])
        high = min(high, LONGEST_WINDOW) if name == "window" else high
        whole = IntDistribution(max(round(low), 1 + (name == "window")), max(round(high), 2), log=True)
        space[name] = whole if isinstance(defaults[name], int) else FloatDistribution(low, high, log=True)
    if "ridge" in defaults:
        space["ridge"] = FloatDistribution(1e-6, 1, log=True)
    if "order" in defaults:
        space["order"] = IntDistribution(4, 24)
    return dict(sorted(space.items()))
