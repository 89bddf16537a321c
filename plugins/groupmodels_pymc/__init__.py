"""The solver that goes through PyMC."""
