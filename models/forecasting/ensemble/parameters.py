"""All the tuning of the default forecaster, `adaptive`. benchmarks/ablation.py measures what each part is worth."""

from typing import NamedTuple

from keelwatch.models.forecasting.ensemble.cusum import CusumParameters
from keelwatch.models.forecasting.ensemble.members import MemberParameters
from keelwatch.models.forecasting.ensemble.stacking import StackParameters
from keelwatch.models.forecasting.linear.autoregression import FitParameters
from keelwatch.models.forecasting.linear.direct import DirectParameters
from keelwatch.models.forecasting.linear.joint_spectrum import COVERING
from keelwatch.models.forecasting.linear.yule_walker import VERTICAL
from keelwatch.models.forecasting.uncertainty.level import LevelParameters


class AdaptiveParameters(NamedTuple):
    # For the six motions. The change detector compares the first with the next two, which have a long memory.
    wave_members: tuple[MemberParameters, ...] = (
        MemberParameters(span=24, memory=50, prior_weight=1, triples=(VERTICAL,)),
        MemberParameters(span=56, memory=6000, prior_weight=20, refit_share=0.15, triples=(VERTICAL,)),
        MemberParameters(span=36, memory=6000, prior_weight=1, triples=(VERTICAL,), level_sd=1),
        MemberParameters(span=56, memory=6000, prior_weight=100, triples=COVERING),
        MemberParameters(span=6, memory=1000, prior_weight=0.5, refit_share=0.5),
        MemberParameters(
            span=6, memory=1000, prior_weight=0.3, prior_sd=2, input_span=6, least_columns=4, refit_share=0.5
        ),
        # In regular waves, this one averages out a short gap.
        MemberParameters(span=16, memory=1000, prior_weight=0.3, refit_share=0.5),
    )
    # For other channels, and for steps that the spectrum network was not trained on.
    general_members: tuple[MemberParameters, ...] = (
        MemberParameters(span=24, memory=1500, prior_weight=1),
        MemberParameters(span=20, memory=3000, prior_weight=1, prior_sd=0.15, input_span=10),
        MemberParameters(span=6, memory=1000, prior_weight=1, prior_sd=2, input_span=6),  # for an input that dominates
    )
    counted_step: tuple[float, float] = (0.5, 2.0)  # s: the least and most that a step counts for in the times below
    history: float = 2400.0  # s of rows that are kept
    first_fit: float = 28.0  # s
    review_every: float = 8.0  # s between the times when the members are scored
    refit_every: tuple[float, float] = (5.0, 600.0)  # s: at least and at most
    work_rate: float = 8e7  # multiplications for each second of data, which take a millisecond or two
    kept_after_change: float = 70.0  # s of rows that are still used once a change is detected
    local_window: float = 60.0  # s on each side of a row, over which the variance and the level's change are taken
    variance_cap: float = 4.0  # times the present variance: rougher rows are weighted down to this
    level_settles: float = 80.0  # s after which the first estimate of the level is good
    same_level: float = 0.25  # standard deviations within which a past level is taken to be the present one
    unusual_change: float = 10.0  # times the median change in the level, beyond which a row is weighted down
    fit: FitParameters = FitParameters()
    level: LevelParameters = LevelParameters()
    stack: StackParameters = StackParameters()
    cusum: CusumParameters = CusumParameters()
    direct: DirectParameters = DirectParameters()
