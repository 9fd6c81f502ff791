"""The cases: each one's MLIR, inputs, peers, reference and least possible work."""

from bench.case import Case
from bench.suites import batchnorm, conv, net, reorder, rnn, untuned

SUITES: dict[str, list[Case]] = (
    conv.SUITES
    | batchnorm.SUITES
    | net.SUITES
    | reorder.SUITES
    | rnn.SUITES
    | untuned.SUITES
)
