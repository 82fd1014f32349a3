"""Formulas and proof records as LaTeX, Markdown and terminal text."""
