"""Repeated cross-validation of the whole path from table to model, beside baselines."""
