"""The normal form, and the test for zero that is built on it. Every proof rests on this folder.

Each operation keeps the value wherever its input is defined. Nothing here is shown to a reader.
"""
