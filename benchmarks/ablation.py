"""What each part of the default forecaster is worth: the error without it, over the error with it.

A part stays only if removing it costs at least 1 % on some group of records. Each is tried on the groups that it exists
for, or on all of them with --all. The command exits 1 if a part has not earned its place.
"""

import argparse
import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.ablation_cases import cases
from keelwatch.models.forecasting.catalogue import adaptive
from keelwatch.models.forecasting.ensemble.parameters import AdaptiveParameters
from keelwatch.reports.page import Table, as_text
from keelwatch.workflows.evaluation import futures

LEAST_COST = 1.01
DEFAULT = AdaptiveParameters()


def changed(part=None, **values):
    return DEFAULT._replace(**({part: getattr(DEFAULT, part)._replace(**values)} if part else values))


def without(members, *places):
    """A member that needs more live channels than there are is never fitted, and the others keep their places."""
    kept = (m._replace(least_columns=999) if i in places else m for i, m in enumerate(getattr(DEFAULT, members)))
    return changed(**{members: tuple(kept)})


REMOVALS = {
    "short-memory Yule-Walker member": (without("wave_members", 0), ["turn"]),
    "long Yule-Walker member": (without("wave_members", 1), ["palmer", "knocks"]),
    "level-blind Yule-Walker member": (without("wave_members", 2), ["list in 5 min"]),
    "Yule-Walker member of all the motions": (without("wave_members", 3), ["six motions", "rates and wind"]),
    "short AR": (without("wave_members", 4), ["dropouts"]),
    "VAR of all channels": (without("wave_members", 5), ["gunnerus", "rates and wind"]),
    "other channels: AR": (without("general_members", 0), ["4 Hz steps"]),
    "other channels: long VAR": (without("general_members", 1), ["4 Hz steps", "manoeuvring"]),
    "other channels: short VAR": (without("general_members", 2), ["dropouts, 4 Hz steps"]),
    "CUSUM change detector": (changed("cusum", threshold=math.inf), ["turn", "growth", "decay"]),
    "member gating": (changed("stack", gate_ratio=1e30), ["list in 5 min", "sudden list"]),
    "stacking, against the prior weights": (changed("stack", prior_worth=1e9), ["gunnerus", "4 Hz steps"]),
    "robust weights": (changed("fit", outlier=1e9), ["5 % lost"]),
    "lower weights for a rougher past": (changed(variance_cap=1e9), ["decay"]),
    "lower weights while the level changed": (changed(unusual_change=1e30), ["list in 30 s"]),
    "shrinking past levels to the present one": (changed(same_level=0), ["4 Hz steps"]),
    "replacing the first levels": (changed(level_settles=0), ["4 Hz steps", "5 % lost"]),
    "catching up with a shifted level": (changed("level", shift=1e9), ["sudden list"]),
    "clipping the direct regressors": (changed("direct", extrapolation=1e30), ["manoeuvring"]),
}


def error(case, parameters):
    """RMSE over the standard deviation, averaged over the outputs. A missing forecast counts as the record's mean."""
    model = adaptive("cpu", parameters, case.spec)
    padded = np.pad(case.rows, ((model.spec.window - 1, 0), (0, 0)), constant_values=np.nan)
    windows, forecasts = sliding_window_view(padded, model.spec.window, axis=0).swapaxes(1, 2), []
    for past, outcome in zip(windows, case.outcomes, strict=True):
        forecasts.append(model.predict(past[None], (past == past)[None])[0])
        model.learn(past, past == past, outcome)
    first, live = round(case.scored_from / case.spec.step), np.isfinite(case.outcomes).any(axis=0)
    said, came = np.array(forecasts)[first:, :, live], futures(case.outcomes, case.spec.steps)[first:, :, live]
    errors = np.where(said == said, said, np.nanmean(came, axis=(0, 1))) - came
    return np.mean(np.sqrt(np.nanmean(errors**2, axis=(0, 1))) / np.nanstd(came, axis=(0, 1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of measured records, with motion/ and small-craft/")
    parser.add_argument("--cache", type=Path, help="a file in which the records are kept for the next run")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--only", nargs="+", choices=REMOVALS, default=REMOVALS, metavar="PART")
    arguments, groups, whole, rows = parser.parse_args(), defaultdict(list), {}, []
    for case in cases(arguments.data, arguments.cache):
        groups[case.group].append(case)
    for part in arguments.only:
        (parameters, meant_for), costs = REMOVALS[part], {}
        for group in groups if arguments.all else filter(groups.__contains__, meant_for):
            whole[group] = whole.get(group) or sum(error(case, DEFAULT) for case in groups[group])
            costs[group] = sum(error(case, parameters) for case in groups[group]) / whole[group]
        worst = max(costs, key=costs.get)
        rows.append([part, worst, costs[worst]])
    header = ["part removed", "records that suffer most", "rise in error"]
    shown = [[part, group, f"{cost - 1:.1%}"] for part, group, cost in rows]
    print(as_text([Table("Ablation", "Error up to 10 s ahead.", header, shown)]))
    sys.exit(any(cost < LEAST_COST for *_, cost in rows))


if __name__ == "__main__":
    main()
