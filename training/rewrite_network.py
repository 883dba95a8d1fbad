"""The graph network, and its training. plugins/ml-rewrite/net/network.c is its twin."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from rewrite_layout import (
    CHANCE,
    EDGES,
    EFFORT,
    FIRST_SHAPE,
    GAIN,
    OUTPUTS,
    ROUNDS,
    SHAPES,
    SHARE,
    VERSION,
    WIDTH,
)
from rewrite_survey import Function
from torch import Tensor
from torch.nn import functional
from weights import write_weights

NANOSECONDS_PER_UNIT = 1e6

NODES_PER_BATCH = 6000
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.15
DROPOUT = 0.15
# A move that saves code but grows the unwind table by more is not kept.
UNWIND_WEIGHT = 0.3

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    """Some functions as one graph. An absent operand is the extra node at the end."""

    node_rows: Tensor
    operands: Tensor
    owners: Tensor
    lengths: Tensor
    anchors: Tensor
    proposal_rows: Tensor
    is_search: Tensor
    estimates: Tensor
    saved: Tensor
    efforts: Tensor
    shapes: Tensor


def make_batch(functions: Sequence[Function]) -> Batch:
    lengths = torch.tensor([len(function.nodes) for function in functions])
    starts = lengths.cumsum(0) - lengths
    owners = torch.repeat_interleave(lengths)
    nodes = torch.tensor([node for function in functions for node in function.nodes])
    operands = nodes[:, -EDGES:]
    proposals = [proposal for function in functions for proposal in function.proposals]
    anchors = [
        start + proposal["anchor"]
        for start, function in zip(starts.tolist(), functions, strict=True)
        for proposal in function.proposals
    ]
    efforts = [p.get("searching", 0) + p.get("proving", 0) for p in proposals]
    return Batch(
        node_rows=nodes[:, :-EDGES].contiguous(),
        operands=torch.where(operands < 0, len(nodes), operands + starts[owners, None]),
        owners=owners,
        lengths=lengths,
        anchors=torch.tensor(anchors),
        proposal_rows=torch.tensor([p["rows"] for p in proposals]),
        is_search=torch.tensor([p["kind"] == "search" for p in proposals]),
        estimates=torch.tensor([float(p["estimate"]) for p in proposals]),
        saved=torch.tensor(
            [p["saved"] + UNWIND_WEIGHT * p.get("unwind_saved", 0) for p in proposals]
        ),
        efforts=torch.tensor(efforts) / NANOSECONDS_PER_UNIT,
        shapes=torch.tensor([p.get("shape", 0) for p in proposals]),
    )


def make_batches(functions: Sequence[Function]) -> list[Batch]:
    groups: list[list[Function]] = [[]]
    length = 0
    for function in random.Random(0).sample(functions, len(functions)):
        if length >= NODES_PER_BATCH:
            groups.append([])
            length = 0
        groups[-1].append(function)
        length += len(function.nodes)
    return [make_batch(group) for group in groups]


def layer(matrix: Tensor, inputs: Tensor) -> Tensor:
    return torch.addmm(matrix[-1], inputs, matrix[:-1])


def forward(weights: Weights, batch: Batch, dropout: float = 0) -> Tensor:
    count, edges = len(batch.node_rows), batch.operands.flatten()
    user_counts = torch.bincount(edges, minlength=count + 1)[:count, None].clamp(min=1)
    states = functional.embedding_bag(batch.node_rows, weights["node_table"], mode="sum")
    for i in range(ROUNDS):
        operands = functional.pad(states, (0, 0, 0, 1)).index_select(0, edges).view(count, -1)
        users = torch.zeros(count + 1, WIDTH)
        for edge in range(EDGES):
            users = users.index_add(0, batch.operands[:, edge], states)
        heard = torch.cat([states, operands, users[:count] / user_counts], 1)
        states = states + layer(weights[f"round{i}"], heard).relu()
    means = torch.zeros(len(batch.lengths), WIDTH).index_add(0, batch.owners, states)
    means = means / batch.lengths[:, None]
    seen = torch.cat([states[batch.anchors], means[batch.owners[batch.anchors]]], 1)
    rows = functional.dropout(weights["proposal_table"][batch.proposal_rows], dropout).sum(1)
    row = (rows + layer(weights["head"], functional.dropout(seen, dropout))).relu()
    return layer(weights["output"], layer(weights["hidden"], row).relu())


def losses(outputs: Tensor, batch: Batch) -> Tensor:
    """Summed over the batch: of the moves and rules, and of the searches."""
    gains = outputs[:, GAIN] + outputs[:, SHARE] * batch.estimates
    errors = (gains - batch.saved) / (3 + 0.2 * batch.estimates)
    # Far errors count less, since any change can upset the register allocator either way.
    misses = (1 + errors**2).sqrt() - 1
    search, won = batch.is_search, batch.is_search & (batch.saved > 0)
    chance = functional.binary_cross_entropy_with_logits(
        outputs[search, CHANCE], won[search].float(), reduction="sum"
    )
    effort = functional.poisson_nll_loss(
        outputs[search, EFFORT], batch.efforts[search], reduction="sum"
    )
    shape = functional.cross_entropy(
        outputs[won, FIRST_SHAPE:OUTPUTS], batch.shapes[won], reduction="sum"
    )
    searches = chance + 0.03 * effort + 0.3 * shape + 0.2 * misses[won].sum()
    return torch.stack([misses[~search].sum(), searches])


def first_weights() -> Weights:
    weights = {}
    for name, rows in SHAPES.items():
        scale = {"node_table": 0.15, "proposal_table": 0.02, "output": 0.01}.get(name)
        weights[name] = (torch.randn(rows, WIDTH) * (scale or rows**-0.5)).requires_grad_()
    return weights


def fit(training: Sequence[Function], validation: Sequence[Function], epochs: int) -> Weights:
    torch.manual_seed(0)
    # More threads would add in another order, and gain little on matrices this small.
    torch.set_num_threads(1)
    batches, held_out = make_batches(training), make_batches(validation) if validation else []
    weights = first_weights()
    optimizer = torch.optim.AdamW(weights.values(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 30, (1 + math.cos(math.pi * step / steps)) / 2)
    )
    for epoch in range(epochs):
        total = torch.zeros(2)
        for batch in random.Random(epoch).sample(batches, len(batches)):
            loss = losses(forward(weights, batch, DROPOUT), batch)
            optimizer.zero_grad()
            loss.sum().backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 100)
            optimizer.step()
            schedule.step()
            total += loss.detach()
        with torch.no_grad():
            checked = sum(
                (losses(forward(weights, batch), batch) for batch in held_out), torch.zeros(2)
            )
        print(
            f"epoch {epoch + 1}: loss of moves {total[0]:.0f}, of searches {total[1]:.0f};"
            f" in validation {checked[0]:.0f} and {checked[1]:.0f}",
            flush=True,
        )
    return weights


def save(weights: Weights, path: Path, projects: Sequence[str]) -> None:
    tensors = {name: (tensor.shape, tensor.flatten().tolist()) for name, tensor in weights.items()}
    write_weights(path, "ml-rewrite", VERSION, tensors, {"trained_on": " ".join(projects)})
