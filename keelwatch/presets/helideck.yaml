# Helideck limits after CAP 437, for a heavy helicopter on a category 1 deck by day. The figures are second-hand and
# advisory: check them against your own operations manual.
#
# deck, helicopter   roll or pitch / inclination, deg   significant heave rate, m/s
#                    day          night                 day    night
# 1, heavy           3 / 3.5      2 / 2.5               1.3    1.0
# 1, medium          4 / 4.5      3 / 3.5               1.3    1.0
# 2, heavy           2 / 2.5      2 / 2.5               1.0    0.5
# 2, medium          3 / 3.5      2 / 2.5               1.0    0.5

points:
  deck: [0, 0, 0]    # SET THIS: m forward, to starboard and down from midships on the waterline

limits:              # each over the last 20 minutes, and from true vertical
  deck_roll: {channel: roll, statistic: maximum, above: 3}
  deck_pitch: {channel: pitch, statistic: maximum, above: 3}
  deck_inclination: {channel: inclination, statistic: maximum, above: 3.5}
  deck_heave_rate: {channel: deck.heave_rate, statistic: significant, above: 1.3}
