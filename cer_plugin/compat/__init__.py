"""Runs the unmodified AllenNLP 2.10.1 on a current stack. No other code patches AllenNLP."""
