"""Committing the chunks of a bulk run."""

from collections.abc import Sequence

from attrs import asdict, evolve

from claimgraph._runtime.commits import verified
from claimgraph._runtime.runner import Runner, Writes
from claimgraph_kernel.plans import bulk
from claimgraph_kernel.state.arguments import check_request


def commit_chunks(runner: Runner, chunks: Sequence[bulk.ApplyChunk]) -> bulk.ChunkOutcomes:
    """Commit chunks until one fails. They share a transaction, and so one wait for the disk."""
    outcomes = []
    chunks = [check_request(bulk.ApplyChunk, asdict(chunk, recurse=False)) for chunk in chunks]
    with Writes(runner) as writes:
        for chunk in chunks:
            outcomes.append(outcome := writes.run(bulk.apply_chunk, chunk))
            if not (outcome.receipt and outcome.receipt.ok):
                break
    return bulk.ChunkOutcomes(
        tuple(
            evolve(
                outcome, receipt=outcome.receipt and verified(runner, outcome.receipt, chunk.verify)
            )
            for outcome, chunk in zip(outcomes, chunks, strict=False)
        )
    )
