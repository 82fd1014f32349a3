"""A model written in LaTeX, made into a derivation of its gradients."""
