"""Gradients checked against their functions at a point. Only `symbolic.py` imports SymPy."""
