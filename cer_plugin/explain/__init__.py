"""Pictures of how a model reads a pair."""
