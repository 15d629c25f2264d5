"""Results as tables and charts, for the terminal and for one self-contained HTML page."""
