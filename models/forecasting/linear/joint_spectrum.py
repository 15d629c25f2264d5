"""The cross-spectrum of up to six motions, from a network that corrects three at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from keelwatch.models.arrays import Complexes, Indices
from keelwatch.models.forecasting.linear.autoregression import CALL, Record, Work
from keelwatch.models.forecasting.linear.yule_walker import ACROSS, ALONG, adjoint, corrected, var_spectrum, whitened
from keelwatch.models.store.runtime import Function

# Every pair of motions is in one of these. Those that the network was trained on come last, to count most.
COVERING = (
    ("heave", "surge", "yaw"),
    ("pitch", "surge", "sway"),
    ("surge", "roll", "yaw"),
    ("heave", "sway", "roll"),
    ("pitch", "roll", "yaw"),
    ALONG,
    ACROSS,
)
_VAR_SPAN = 20.0  # s
_RELAXATION = 0.6  # the share of each correction that is taken


def joint_spectrum(
    record: Record, columns: Mapping[str, int], triples: Sequence[Sequence[str]], network: Function
) -> Work[Complexes]:
    """Return the spectrum [bin, motion, motion] of the motions in `columns`, by iterative proportional fitting.

    It starts as that of a VAR of them all. Each triple t in turn has its own part moved toward the network's C, while
    the others' regression B on it, and what that leaves, stay as they were (Speed and Kiiveri, 1986):

        S += relaxation · B (C - S[t, t]) B*,    B = S[:, t] S[t, t]⁻¹
    """
    factor = (yield from whitened(record, np.array([*columns.values()]), _VAR_SPAN)).factor
    spectrum = factor @ adjoint(factor)
    for triple in triples:
        if len(present := [name for name in triple if name in columns]) > 1:
            target = yield from triple_spectrum(record, columns, triple, network)
            spectrum = with_marginal(spectrum, np.array([[*columns].index(name) for name in present]), target)
            yield 30 * CALL
    return spectrum


def with_marginal(spectrum: Complexes, places: Indices, target: Complexes, share: float = _RELAXATION) -> Complexes:
    """Return the spectrum with the part at `places` moved by `share` toward `target`, and the rest given it kept."""
    own = spectrum[:, places[:, None], places]
    regression = np.asarray(np.linalg.solve(own, spectrum[:, places]))
    return np.asarray(spectrum + share * adjoint(regression) @ (target - own) @ regression)


def triple_spectrum(
    record: Record, columns: Mapping[str, int], triple: Sequence[str], network: Function
) -> Work[Complexes]:
    """Return the corrected spectrum of those motions of the triple that are in `columns`, in the triple's order."""
    slots = np.array([slot for slot, name in enumerate(triple) if name in columns])
    first = yield from var_spectrum(record, np.array([columns[triple[slot]] for slot in slots]), slots)
    spectrum = corrected(first.root, network(first.features.reshape(1, -1))[0])
    yield 300 * CALL
    return spectrum[:, slots[:, None], slots]
