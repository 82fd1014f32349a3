"""Lower: from operator trees to a claim in the vocabulary of the kernel."""
