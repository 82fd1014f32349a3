"""The small edits that undo common slips, made on the author's own formula."""
