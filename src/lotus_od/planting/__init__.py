"""Realistic errors, planted in real and generated tables, to learn from and to be tested on."""
