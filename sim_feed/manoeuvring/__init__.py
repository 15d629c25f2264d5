"""A patrol boat in surge, sway, roll and yaw, under helm, wind and waves."""
