"""How well wrong cells are found: planted errors, published dirty tables, and stability."""
