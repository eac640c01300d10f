"""The registered trainer, optimiser and learning rate schedule."""
