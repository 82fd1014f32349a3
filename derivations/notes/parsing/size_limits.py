"""How much the reader takes on. Each limit is far above real use, and keeps time and memory in step with size."""

# Past these, the document is refused.
FILE_BYTES = 50_000_000  # Notebooks hold their figures.
TEXT_CHARACTERS = 5_000_000  # Of a document with all that it includes, or of a notebook's Markdown cells.
INCLUDED_FILES = 2_000
INCLUDE_DEPTH = 30
DOCUMENT_EXPANSION = 300_000  # Tokens that macros may handle, with more for each token of the author's own:
EXPANSION_PER_TOKEN = 20

# Past these, one part of one formula is unreadable, and the rest is read.
NESTING = 50
MACRO_DEPTH = 40
FORMULA_EXPANSION = 20_000
DEFINITION_CHARACTERS = 10_000
OPTION_TOKENS = 200
