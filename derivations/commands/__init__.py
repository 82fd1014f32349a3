"""The bodies of the commands, and what they need from the operating system."""
