"""Labelled tables to a knowledge base."""
