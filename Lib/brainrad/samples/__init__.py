"""Phantom patients and cohorts."""
