"""Shows results: on the terminal, and as files."""
