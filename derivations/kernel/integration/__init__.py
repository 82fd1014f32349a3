"""Closed forms and changes of variable for integrals. Linearity is in the normal form."""
