"""What checking a note found, for the terminal, pull requests, HTML and Python."""
