# MARIN's free-running KVLCC2 model, at full scale. Its rudder turns her to port when positive.
columns:
  speed: {from: u}
  sway_speed: {from: v}
  yaw_rate: {from: r, unit: rad/s}
  rudder: {from: delta, unit: rad, sign: -1}
forecasts:
  helm: {outputs: [speed, sway_speed, yaw_rate], inputs: [rudder], horizon: 30, rate: 1}
