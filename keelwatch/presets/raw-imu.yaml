# Keelwatch on accelerometers and gyros alone, best at 10 Hz or more. Roll, pitch and heave follow after 90 s.
# Check units and axes with: keelwatch check --config FILE --listen 120

vessel:
  name: vessel
  # The wave direction needs this boat's own length, beam and draught, in metres.
  # length: 14
  # beam: 4.2
  # draught: 1

mqtt: {host: 127.0.0.1, port: 1883}

inputs:
  # {"time": 1798870000.1, "accel_x": 0.1, "accel_y": -0.2, "accel_z": -9.8,
  #  "roll_rate": 1.2, "pitch_rate": -0.4, "yaw_rate": 0.1}
  - topic: "sensors/#"
    format: json
    # mounting: [180, 0, 0]  # the sensor's roll, pitch and yaw in the hull, in degrees; this one has z up
    # at: [-2, 0, -1]        # m forward, to starboard and down from midships on the waterline
    # fields:                # other names and units
    #   accel_x: {from: ax, unit: g}
    #   roll_rate: {from: gx, unit: rad/s}

# limits:
#   heavy_roll: {channel: roll, above: 25}
