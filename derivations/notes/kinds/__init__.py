"""Infer: whether each name is a number, a vector or a matrix."""
