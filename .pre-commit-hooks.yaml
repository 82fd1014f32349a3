- id: derivations-check
  name: derivations check
  description: Find the wrong step in the derivations of Markdown, LaTeX and Jupyter notes.
  entry: derivations check
  language: python
  files: (?i)\.(md|markdown|rmd|qmd|tex|ipynb)$
  # The command spreads files over the cores itself, and must see a LaTeX file together with those that it includes.
  require_serial: true
