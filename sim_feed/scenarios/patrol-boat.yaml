# A 52 m patrol boat with twin azimuth thrusters, in a fresh breeze: random helm and shaft orders.
dynamics: patrol-boat
duration: 3600
speed: 5
helm: {pattern: random, angle: 25, shaft_speed: 1100}
sea:
  - {hs: 0.8, tp: 5.5, direction: 60}
wind: {speed: 8, direction: 60}
sensors:
  imu: {type: attitude}
  log: {type: doppler-log, rate: 1}
  helm: {type: helm, rate: 1}
  compass: {type: compass, rate: 1}
  wind: {type: anemometer, rate: 1}
