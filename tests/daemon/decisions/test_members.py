from types import SimpleNamespace

import numpy as np
import pytest

from keelwatch.daemon.decisions.holding import MembersWithin
from keelwatch.daemon.decisions.members import Members

LEADS = 0.5 * np.arange(1, 123)


def members(**skill_ends):
    """Exact forecasts of a bump at 50 s, whose stated error becomes the motion's own size after so many seconds."""
    return Members(
        SimpleNamespace(
            step=0.5,
            leads=len(LEADS),
            outputs=tuple(skill_ends),
            relative_error=lambda name: np.where(skill_ends[name] < LEADS, 1.0, 0.4),
            past=lambda _: [0.0] * 4,
            means=dict.fromkeys(skill_ends, 2 * np.exp(-(((LEADS - 50) / 2) ** 2))),
            errors=lambda names, leads: [np.zeros((leads, 40), np.float32) for _ in names],
        )
    )


@pytest.mark.parametrize(("skill_ends", "reach"), [(5, 20), (35, 35), (90, 60)])
def test_members_reach_as_far_as_the_forecast_has_skill(skill_ends, reach):
    assert members(heave=skill_ends).reach("heave") == reach


def test_each_channel_is_left_to_first_passage_theory_past_its_own_reach():
    both = members(heave=90, roll=30)
    assert MembersWithin(both, {"heave": 1, "roll": 3}, 0, 60).chance(60).probability == 0
    within = MembersWithin(both, {"heave": 3, "roll": 1}, 0.5, 60)
    assert within.chance(59).probability == 80 / 81
    assert within.reaches == {"heave": 59.5, "roll": 29.5}
