"""Models that give the relation between two sentences."""
