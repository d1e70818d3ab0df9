"""The `lutwise` command."""
