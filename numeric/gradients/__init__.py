"""Gradients of NumPy callables, checked against their functions. Nothing here imports SymPy."""
