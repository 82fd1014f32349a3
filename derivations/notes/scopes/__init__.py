"""Resolve: from a document to its steps, each with the declarations that are in force there."""
