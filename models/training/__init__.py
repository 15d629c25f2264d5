"""Fitting, tuning and explaining models. Only the networks need torch."""
