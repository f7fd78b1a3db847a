"""Sketches to distances."""
