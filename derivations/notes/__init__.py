"""Check notes as they were written: document, formulas, syntax tree, meaning, verdicts."""
