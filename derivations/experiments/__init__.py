"""Small training runs on derived, compiled gradients, each with one figure.

An experiment's module has `SEEDS`, `measure(seeds)`, which returns plain numbers, and `caption(numbers)` and
`draw(numbers)`, which use those numbers and nothing else.
"""
