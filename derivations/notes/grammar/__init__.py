"""Parse: from rows of symbols to operator trees."""
