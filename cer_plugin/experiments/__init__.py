"""Sweeps over a grid of runs, and the statistics and reports made from their results."""
