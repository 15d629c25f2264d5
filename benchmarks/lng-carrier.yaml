# The wave-direction paper's ship, with the shipped table.
vessel:
  length: 270
  beam: 43.4
  draught: 11.4
  block_coefficient: 0.75
  roll_period: 17
  transfer_functions: lng-carrier
