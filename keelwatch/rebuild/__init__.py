"""How each shipped model is made, from simulations alone."""
