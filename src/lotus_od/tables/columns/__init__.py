"""What each column is, how its cells are spelt, and their encoding as numbers."""
