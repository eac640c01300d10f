"""Statistics, tables and figures from a sweep's results."""
