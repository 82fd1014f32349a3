"""Inequalities: the signs that are evident, the lemmas that give others, and the check of a certificate."""
