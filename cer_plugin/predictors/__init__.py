"""The registered Predictors."""
