"""Comparing and testing whole models. The tests refit simulated data, so they sit above gm.fit."""
