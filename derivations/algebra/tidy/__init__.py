"""The search for a short, readable form. It only proposes: whatever it returns is checked by the prover."""
