"""Incomplete data: the likelihood of the observed cells, and filling in the others."""
