"""Measures each cost beside its baseline, in one run. scripts/bench runs it."""
