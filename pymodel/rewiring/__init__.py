"""Learning the wires and tables of a network of logic cells, by priced coordinate descent."""
