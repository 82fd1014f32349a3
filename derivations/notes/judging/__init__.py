"""Judge: from a claim to its verdict."""
