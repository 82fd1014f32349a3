"""Random true identities and one-slip mutants, to count false verdicts and wrong numbers."""
