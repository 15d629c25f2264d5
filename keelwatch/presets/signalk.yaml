# Keelwatch on a Signal K server, through either of its MQTT plugins. Keep the input that yours uses.
# See what arrives with: keelwatch check --config FILE --listen 120

vessel:
  name: vessel
  # The wave direction needs heave, and this boat's own length, beam and draught, in metres.
  # length: 14
  # beam: 4.2
  # draught: 1

mqtt: {host: 127.0.0.1, port: 1883}

# Signal K does not fix heave's sign, so heave is used only once its input has `heave_positive: up`, or `down`.
inputs:
  - {topic: signalk/delta, format: signalk}                 # signalk-mqtt-gw, sending to this broker
  - {topic: "vessels/self/#", format: signalk}              # signalk-mqtt-gw's own broker
  - {topic: "N/signalk/+/vessels/self/#", format: signalk}  # signalk-mqtt-bridge, which is kept awake

# limits:
#   heavy_roll: {channel: roll, above: 25}
