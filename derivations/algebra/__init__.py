"""Symbolic machinery: differentiation, series, the normal form that decides, and the tidying that people read."""
