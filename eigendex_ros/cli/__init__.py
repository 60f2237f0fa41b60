"""The `eigendex` command."""
