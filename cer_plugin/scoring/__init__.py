"""CausalScorer: scoring and ranking from Python, with each sentence encoded once."""
