# Keelwatch on NMEA 0183 or TSS1, one or more lines to an MQTT message. To bring UDP onto the broker:
#   socat -u UDP-RECV:10110 - | mosquitto_pub -l -t nmea/udp
# Then see what arrives with: keelwatch check --config FILE --listen 120

vessel:
  name: vessel
  # The wave direction needs this ship's own length, beam and draught, in metres.
  # length: 94
  # beam: 18.3
  # draught: 6.8

mqtt: {host: 127.0.0.1, port: 1883}

inputs:
  - topic: "nmea/#"
    format: nmea
    # heave_positive: up     # PASHR and XDR do not fix heave's sign, so their heave waits for this
    # at: [-20, 0, 0]        # the point that heave is given for: m forward, to starboard and down from midships

# With two sensors for one channel, name the better first, by any part of its source's name.
# prefer: [nmea/seapath, nmea/spare]

# limits:
#   heavy_roll: {channel: roll, above: 15}
