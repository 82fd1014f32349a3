"""What follows from equations, and their solutions: found on normal forms, and checked by the kernel."""
