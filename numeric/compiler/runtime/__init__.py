"""The helpers of generated code. A generated module holds a copy of each one that it uses, and needs nothing else."""
