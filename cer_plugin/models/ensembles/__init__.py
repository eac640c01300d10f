"""Voting over finished models."""
