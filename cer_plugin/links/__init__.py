"""Text to cause and effect spans: sentences, rules and clauses."""
