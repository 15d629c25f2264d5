# A chamber of the Three Gorges' size with a ship in it, and a synthetic earthquake of 0.1 g every minute.
dynamics: shiplift
duration: 120
shiplift:
  chamber: three-gorges
  earthquake: {pga: 0.1, at: 22, every: 60}
