"""The geometry of the likelihood along an orbit: moment map, curvature and stabiliser."""
