"""Learning the wires and tables of a network of logic cells, by priced coordinate descent.

`search` and `sizing` choose the `hyperparameters` by `validation`. A `descent` then sweeps over a
`graph` and its `inputs`: it draws a `batch` from a `pool` of rows, finds `proposals` from the loss
`deltas`, and makes the `moves` that pay their `prices`. `assembly` turns the graph into a network.
"""
