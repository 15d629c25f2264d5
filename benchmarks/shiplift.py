"""The capsizing moment on chambers and measured earthquakes that training never saw, and the paper's own protocol."""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from keelwatch.daemon.config import load_config
from keelwatch.daemon.engine import Engine
from keelwatch.daemon.messages import Forecast, encode
from keelwatch.models.forecasting.catalogue import SHIPPED_FORECASTERS
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.forecaster import Trained
from keelwatch.models.ocean.spectra import GRAVITY
from keelwatch.models.signals.channels import CHANNELS
from keelwatch.models.signals.samples import Sample
from keelwatch.models.store.folder import read_model
from keelwatch.models.training.kinds import Job, defaults_of, tallied
from keelwatch.models.training.options import chosen_options
from keelwatch.models.training.session import Session
from keelwatch.models.training.tuning import Search
from keelwatch.models.training.windows import Run, surveyed
from keelwatch.presets import PRESETS
from keelwatch.rebuild.shiplift import COLUMNS, HELD_OUT, SPEC, job, synthetic_run
from keelwatch.reports.page import Table, as_text
from keelwatch.sim_feed.shiplift.entries import CHAMBERS, Earthquake, Records, Shiplift, Tower
from keelwatch.sim_feed.shiplift.ground import RATE, ground_motion
from keelwatch.sim_feed.shiplift.lift import SENSED, Lift
from keelwatch.sim_feed.shiplift.sloshing import Oscillators
from keelwatch.workflows.evaluation import futures
from tests.support.scoring import rms

NOISE, STILL = 0.003, 2  # of the peak; and s before the shaking
QUAKES = {
    "elcentro1940": ("180", "270", "up"),
    "taft1952": ("021", "111"),
    "lomaprieta1989_corralitos": ("000", "090", "up"),
    "lomaprieta1989_paloalto": ("055", "325"),
    "lomaprieta1989_treasureisland": ("000", "090"),
}
TOWERS = (Tower(), Tower(periods=(0.35, 0.5, 0.12)), Tower(periods=(1.1, 1.6, 0.3), damping=0.03))
LEADS = [4, 24, 49]
ABLATIONS = ("c-bl-r", "c-bl", "c-lstm", "bl-r", "feature-cnn", "feature-bilstm", "feature-lstm", "forest")
SCREENS = ("three-sigma", "isolation-forest", "local-outlier", "multi-window")
QUIETLY = Session(quiet=True)


def ground_of(folder, name):
    records = Records(*(f"{name}_{part}.csv" for part in QUAKES[name]))
    return np.pad(ground_motion(Earthquake(records=records), folder, None)[: 40 * RATE], ((STILL * RATE, 0), (0, 0)))


def housner(entry, ground):
    """Another model: one tower mode, and Housner's one impulsive and one sloshing mass on the walls alone."""
    chamber, rows = entry.geometry, np.zeros((len(ground), len(SENSED)))
    mass, depth = 1000 * chamber.length * chamber.width * chamber.depth, chamber.depth
    for axis, half in enumerate((chamber.length / 2, chamber.width / 2)):
        base = Oscillators(np.array([2 * np.pi / entry.tower.periods[axis]]), 0.07).follow(ground[:, axis])[1][0]
        tuning = np.tanh(1.58 * depth / half)
        sloshing = Oscillators(np.sqrt([1.58 * GRAVITY / half * tuning]), 0.005).follow(base)[1][0]
        impulsive = mass * np.tanh(1.732 * half / depth) / (1.732 * half / depth) * base
        convective = mass * 0.527 * half / depth * tuning * sloshing
        rows[:, [axis, 3 + axis, 5 + axis]] = np.array(
            [base, impulsive + convective, depth * (3 * impulsive / 8 + convective / 2)]
        ).T
    return rows[:: RATE // 50]


def cases(folder, empty, other_model=False):
    """The true rows, the sensed ones and the four ratios."""
    for i, (name, quake) in enumerate(itertools.product(HELD_OUT, QUAKES)):
        entry, ground = Shiplift(chamber=name, empty=empty, tower=TOWERS[i % len(TOWERS)]), ground_of(folder, quake)
        true = (housner(entry, ground) if other_model else Lift(entry).respond(ground))[:, COLUMNS]
        noise = NOISE * np.abs(true).max(axis=0) * np.random.default_rng(i).standard_normal(true.shape)
        yield true, true + noise, entry.geometry.ratios()


def forecasts_of(sensed, ratios, shipped, arx):
    """[model, row, lead, output], from the 40th row on. What came before the record is not known."""
    unknown = np.full((shipped.spec.window - 40, sensed.shape[1]), np.nan)
    past = sliding_window_view(np.concatenate([unknown, sensed]), shipped.spec.window, axis=0).swapaxes(1, 2)
    static, spread = np.tile(list(ratios.values()), (len(past), 1)), sensed.std(axis=0)
    now, before, leads = past[:, -1:, :2], past[:, -2:-1, :2], np.arange(1, SPEC.steps + 1)[:, None]
    two_lags, came = np.empty((len(past), SPEC.steps, 2)), futures(sensed[:, :2], SPEC.steps)[39:]
    for output in range(2):  # fitted to this very record, which favours it
        lags = past[:, -2:, output]
        two_lags[..., output] = lags @ np.linalg.lstsq(lags[: -SPEC.steps], came[: -SPEC.steps, :, output])[0]
    scaled = (
        arx.predict(past[:, -30:] / spread, past[:, -30:] < np.inf, None, static) * spread[:2]
    )  # and this knows the spread
    batches = np.array_split(np.arange(len(past)), 16)
    ours = np.concatenate([shipped.predict(past[i], past[i] == past[i], None, static[i]) for i in batches])
    return np.array([ours, now + 0 * leads, now + leads * (now - before), two_lags, scaled]), came


def held_out(folder):
    shipped = Trained(read_model(SHIPPED_FORECASTERS["shiplift"], "forecast"))
    arx = Trained(job("arx", list(map(synthetic_run, range(120)))).fit(chosen_options(defaults_of("arx"), {}), QUIETLY))
    names, rows = ("shipped", "persistence", "straight line", "two lags", "ARX"), []
    for title, empty, other in (("with a ship", False, False), ("empty", True, False), ("Housner's model", True, True)):
        errors, at_peak = [], []
        for true, sensed, ratios in cases(folder, empty, other):
            said, came = forecasts_of(sensed, ratios, shipped, arx)
            shaken = slice(STILL * 50 - 39, -SPEC.steps)
            errors.append(rms((said - came)[:, shaken], axis=1) / came[shaken].std(axis=0))
            instants = np.abs(true[:, :2]).argmax(axis=0)
            at_peak.append(np.abs(said[:, instants - 40, 0, [0, 1]] / true[instants, [0, 1]] - 1))
        errors, at_peak = np.array(errors), np.array(at_peak)
        for i, name in enumerate(names):
            first = errors[:, i, 0]
            ratios = [np.mean(first / errors[:, baseline, 0]) for baseline in (2, 3)]
            peaks = [f"{figure(at_peak[:, i]):.1%}" for figure in (np.mean, np.max)]
            skill = 1 - errors[:, i, LEADS].mean(axis=(0, 2))
            rows.append(
                [f"{title}: {name}", f"{1 - np.mean(first**2):.4f}", *ratios, *peaks, *(f"{s:.2f}" for s in skill)]
            )
    header = ["", "R²", "over line", "over two lags", "at peak", "worst", "skill 0.1 s", "0.5 s", "1 s"]
    return Table("Held-out chambers and measured earthquakes", "", header, rows)


def aboard(folder, stillness=120):
    """Through the engine, with noise alone until the shaking starts."""
    rows, times, config = [], [], load_config(PRESETS["shiplift"])
    for true, sensed, ratios in itertools.islice(cases(folder, empty=False), 0, None, 6):
        quiet = np.random.default_rng(0).standard_normal((stillness * 50, true.shape[1])) * (sensed - true).std(axis=0)
        sensed, onset = np.concatenate([quiet, sensed[:1200]]), (stillness + STILL) * 50
        engine = Engine(replace(config, forecasts={"capsizing": replace(config.forecasts["capsizing"], static=ratios)}))
        bands = np.full((len(sensed), 3, SPEC.steps, 2), np.nan)
        for i, row in enumerate(sensed.tolist()):
            sample, started = (
                Sample("", i / 50, dict(zip((*SPEC.outputs, *SPEC.inputs), row, strict=True)), i / 50),
                time.perf_counter(),
            )
            made = [m.payload for m in engine.handle(sample) if encode(m.payload) and isinstance(m.payload, Forecast)]
            times.append(time.perf_counter() - started)
            for output, band in enumerate(made[-1].channels.values() if made else ()):
                bands[i, ..., output] = band.mean, band.lower, band.upper
        came, scored = futures(sensed[:, :2], SPEC.steps), slice(onset, -SPEC.steps)
        error, line = bands[:, 0, 0] - came[:, 0], 2 * sensed[:, :2] - np.roll(sensed[:, :2], 1, axis=0) - came[:, 0]
        made, first = np.isfinite(error[:, 0]), slice(onset, onset + 50)
        ratios = [np.mean(rms(error[part][made[part]], 0) / rms(line[part][made[part]], 0)) for part in (first, scored)]
        held = ((bands[:, 1] <= came) & (came <= bands[:, 2]))[scored][made[scored]]
        rows.append([made.argmax() / 50, made[scored].mean(), *ratios, held[:, 0].mean(), held[:, -1].mean()])
    header = ["first forecast, s", "steps forecast", "over line, first second", "and after", "band at 20 ms", "at 1 s"]
    figures = [*np.mean(rows, axis=0), *(1000 * np.percentile(times, [50, 99]))]
    return Table("Through the engine", "", [*header, "median, ms", "p99, ms"], [figures])


def papers_protocol(folder):
    """El Centro on all 19 chambers, 500 samples a direction, dealt at random into 8 parts, 1 and 1."""
    ground, pieces = ground_of(folder, "elcentro1940")[STILL * RATE :], []
    for name, axis in itertools.product(CHAMBERS, range(2)):
        rows = Lift(Shiplift(chamber=name)).respond(ground[: 504 * RATE // 50])[:502, [5 + axis, axis, 3 + axis]]
        pieces += [Run("", rows[i : i + 3], rows[i : i + 3, :1], CHAMBERS[name].ratios()) for i in range(500)]
    dealt = np.random.default_rng(0).permutation(len(pieces))
    training, validation, test = ([pieces[i] for i in np.sort(part)] for part in np.split(dealt, [15_200, 17_100]))
    spec = Spec(("moment_x",), ("accel_x", "force_x"), 0.02, 1, static=SPEC.static)
    return Job(
        "",
        spec,
        surveyed([Run("", r.rows, r.outcomes, r.static) for r in training], spec, CHANNELS),
        training,
        validation,
    ), test


def paper_tables(folder, budget=18):
    work, test = papers_protocol(folder)

    def scores(kind, **settings):
        model = work._replace(kind=kind).fit(chosen_options(defaults_of(kind), settings), QUIETLY)
        ours, still = (t.errors().r2.item() for t in tallied(Trained(model), work.windows(test, model.card.layout)))
        return model, ours, still

    rows = []
    for kind, screen in [(kind, "none") for kind in ABLATIONS] + [("c-bl-r", screen) for screen in SCREENS]:
        model, r2, still = scores(kind, **({} if kind == "forest" else {"screen": screen, "epochs": 15}))
        weights = " and ".join(f"{w:.2f}" for w in model.arrays["fusion"]) if kind.endswith("-r") else None
        rows.append([kind, screen, f"{r2:.4f}", weights])
    rows += [["persistence", "none", f"{still:.4f}", None], ["arx", "none", f"{scores('arx', window=2)[1]:.4f}", None]]
    yield Table("The paper's random split", "", ["model", "screen", "R²", "network and forest weights"], rows)

    def trial(settings):
        options = chosen_options(defaults_of("c-bl"), settings)
        errors.append(work._replace(kind="c-bl").fit(options, QUIETLY).card.scores["error"])
        return errors[-1]

    rows = []
    for sampler in ("mmgo", "tpe", "gp", "random"):
        best = []
        for seed in range(2):
            errors = []
            Search(budget, sampler).best(
                defaults_of("c-bl"), {"window": 2, "epochs": 2, "epoch_size": 4000}, trial, seed
            )
            best.append(min(errors))
        rows.append([sampler, errors[0], *best])
    yield Table(
        f"Samplers, {budget} trials each", "Validation error of c-bl.", ["", "defaults", "seed 0", "seed 1"], rows
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the earthquake records")
    parser.add_argument("part", choices=["held-out", "aboard", "paper"])
    folder, part = vars(parser.parse_args()).values()
    for table in paper_tables(folder) if part == "paper" else [(aboard if part == "aboard" else held_out)(folder)]:
        print(as_text([table]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
