"""Formulas to NumPy source: lower to a graph, add range checks, stabilise, order products, block, and print."""
