"""Section 5.5 of Bishop's Pattern Recognition and Machine Learning: one script for each topic."""
