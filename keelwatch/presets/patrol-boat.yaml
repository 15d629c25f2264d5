# Keelwatch on a boat that manoeuvres: speed, turn and roll 30 s ahead, and the track that follows from them.
# Check changes with: keelwatch check --config FILE

vessel:
  name: patrol-boat          # topics are published under keelwatch/<name>/

mqtt: {host: 127.0.0.1, port: 1883}
http: {host: 127.0.0.1, port: 9477}

inputs:
  - {topic: "sensors/#", format: json}    # {"time": 1798870000.1, "speed": 6.2, "rudder": -10}

forecasts:
  helm:
    outputs: [speed, sway_speed, roll_rate, yaw_rate, roll]
    inputs: [rudder, shaft_speed, wind_speed, wind_angle]
    # planned: [rudder, shaft_speed]    # where an autopilot publishes {"plan": {"step": 1, "rudder": [...]}}
    horizon: 30
    rate: 1
    # The shipped model knows only the simulator's boat, and gets the weight that it earns on this one.
    # For your own: keelwatch train helm --config FILE --model residual --out my-boat LOGS...
    models: [adaptive, patrol-boat]

# limits:
#   heavy_roll: {channel: roll, above: 15}
