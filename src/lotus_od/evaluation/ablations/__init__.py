"""What each part of the method is worth: the distance, its solver, and GAMAOD's search."""
