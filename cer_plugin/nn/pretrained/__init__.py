"""Hugging Face weights: one loader, and a module for each family that our own layers can run."""
