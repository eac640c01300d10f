"""From documents to a graph of causes and effects."""
