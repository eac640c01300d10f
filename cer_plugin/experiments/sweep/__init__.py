"""Plans a grid of runs, does them, and stores their results."""
