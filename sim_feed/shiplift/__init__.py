"""A shiplift in an earthquake: a reduced model of tower, chamber, water and ship. It is not CFD."""
