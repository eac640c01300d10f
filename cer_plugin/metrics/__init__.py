"""The registered Metrics."""
