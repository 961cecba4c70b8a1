"""Inference over a chain of states, and the HMM and CRF that are built on it."""
