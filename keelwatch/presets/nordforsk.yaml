# NORDFORSK 1987 operability limits for a merchant ship. The figures are second-hand and advisory.
#
# RMS                                merchant   naval   fast small craft
# vertical acceleration, m/s²        1.47       1.96    2.70
# lateral acceleration, m/s²         1.18       0.98    0.98
# roll, deg                          6          4       4

points:
  bridge: [0, 0, 0]    # SET THIS: m forward, to starboard and down from midships on the waterline

limits:
  bridge_vertical: {channel: bridge.accel_z, statistic: rms, above: 1.47}
  # This needs sway. Without it, put an accelerometer on the bridge and limit its accel_y.
  bridge_lateral: {channel: bridge.accel_y, statistic: rms, above: 1.18}
  rolling: {channel: roll, statistic: rms, above: 6}
