"""The shape of ml-rewrite's network, as plugins/ml-rewrite/net/ has it too."""

VERSION = 1
WIDTH = 32
ROUNDS = 3
EDGES = 3
SHAPES = {
    "node_table": 384,
    "proposal_table": 3072,
    # A matrix has a row for each of its inputs, and its bias as the last.
    **{f"round{i}": (EDGES + 2) * WIDTH + 1 for i in range(ROUNDS)},
    "head": 2 * WIDTH + 1,
    "hidden": WIDTH + 1,
    "output": WIDTH + 1,
}
# The columns of the output.
GAIN, SHARE, CHANCE, EFFORT, FIRST_SHAPE, OUTPUTS = 0, 1, 2, 3, 4, 7
