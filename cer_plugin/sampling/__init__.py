"""Which pairs a model learns from: the sentence key, the hold-out rule, negatives and recasting."""
