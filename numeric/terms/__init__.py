"""The vocabulary that the prover and its numeric witness share."""
