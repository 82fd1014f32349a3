"""From a document to its syntax tree: `documents` is the way in. Nothing that is read is ever executed."""
