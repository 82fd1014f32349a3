"""Which branches a formula has, which of them no values can reach, and how to reach the others."""
