# The sea state, a named point, a limit and an operation, on the container ship.
vessel: {length: 230, beam: 32.2, draught: 10.8, roll_period: 20}
points: {tip: [-10, 8, -15]}
limits: {heavy_roll: {channel: roll, above: 15}}
operations: {lift: {limits: {tip.heave: 2, pitch: 3}, duration: 5}}
