"""The hot loops. Importing one declares them all, so that they are compiled together."""

from stwtools.native.kernels import blocks, neighbours, pairs, sparse, svm, text, trees

__all__ = ["blocks", "neighbours", "pairs", "sparse", "svm", "text", "trees"]
