"""The model folder format, the ways to run one, and the shipped models."""
