"""The network as numbers: what it is, how it is evaluated, saved and trained."""
