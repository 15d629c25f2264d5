# The patrol-ship data set of Baier and Staab (doi 10.18419/darus-2905). Its thrusters turn her to port when positive.
channels:
  azimuth_port: {unit: deg, behaviour: stepwise}
  azimuth_starboard: {unit: deg, behaviour: stepwise}
  true_wind: {unit: m/s}
  wind_along: {}
  wind_across: {}
columns:
  speed: {from: u}
  sway_speed: {from: v}
  roll_rate: {from: p, unit: rad/s}
  yaw_rate: {from: r, unit: rad/s}
  roll: {from: phi, unit: rad}
  shaft_speed: {from: n}
  azimuth_port: {from: deltal, unit: rad, sign: -1}
  azimuth_starboard: {from: deltar, unit: rad, sign: -1}
  true_wind: {from: Vw}
  wind_along: {from: alpha_x}
  wind_across: {from: alpha_y}
forecasts:
  helm: &helm
    outputs: [speed, sway_speed, roll_rate, yaw_rate, roll]
    inputs: [shaft_speed, azimuth_port, azimuth_starboard, true_wind, wind_along, wind_across]
    horizon: 30
    rate: 1
  planned:
    <<: *helm
    planned: [shaft_speed, azimuth_port, azimuth_starboard]
