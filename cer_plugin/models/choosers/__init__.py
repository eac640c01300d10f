"""Models that choose a hypothesis or a warrant."""
