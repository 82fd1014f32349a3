"""Random true identities and one-slip mutants, to count false proofs and false refutations."""
