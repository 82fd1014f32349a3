"""The backward passes of common layers: one script for each."""
