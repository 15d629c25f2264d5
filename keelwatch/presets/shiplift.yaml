# Keelwatch on a shiplift: the capsizing moment along and across the chamber, from 20 ms to a second ahead.
# Check changes with: keelwatch check --config FILE

vessel:
  name: shiplift             # topics are published under keelwatch/<name>/

mqtt: {host: 127.0.0.1, port: 1883}
http: {host: 127.0.0.1, port: 9477}

inputs:
  - {topic: "sensors/#", format: json}    # at 50 Hz: {"time": 1798870000.02, "accel_x": 0.1, "moment_x": 2.4e6, ...}

forecasts:
  capsizing:
    outputs: [moment_x, moment_y]
    inputs: [accel_x, accel_y, force_x, force_y]
    static:                  # with no ship, the first three are 0
      length_ratio: 0.71     # ship's length over the chamber's
      beam_ratio: 0.89       # her beam over its width
      draught_ratio: 0.74    # her draught over the water's depth
      fill_ratio: 0.7        # that depth over the chamber's height
    horizon: 1
    rate: 50
    # Not `adaptive`: what it learns in hours of stillness is no guide to an earthquake.
    models: [shiplift]

# A warning when passing a limit is forecast within the second, and an alarm when it is measured. In N·m:
# limits:
#   capsizing_along: {channel: moment_x, above: 6.0e+7, lookahead: 1}
#   capsizing_across: {channel: moment_y, above: 1.5e+7, lookahead: 1}
