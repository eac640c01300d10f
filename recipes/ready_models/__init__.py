"""Fits the heads of the ready models. docs/model-card.md describes the method."""
