"""Tables to sketches."""
