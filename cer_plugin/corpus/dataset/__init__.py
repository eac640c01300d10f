"""Turns pairs into train, dev and test files that share no document, no pair and no mirror of one."""
