"""Sentences that must read the same on every output."""

RESEARCH_ONLY = "Research software, not a medical device."
SYNTHETIC = "Synthetic: made from phantoms, and says nothing about real patients."
