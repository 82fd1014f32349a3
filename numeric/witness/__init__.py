"""The prover's independent witness: formulas evaluated at random points, with rigorous error bounds."""
