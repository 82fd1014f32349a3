"""From the syntax tree to SymPy. Where notation is ambiguous, each plausible reading can be asked for in turn."""
