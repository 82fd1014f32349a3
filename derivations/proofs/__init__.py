"""Definitions, steps and verdicts."""
