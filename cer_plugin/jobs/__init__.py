"""Runs work on this machine, on Ray or on Slurm."""
