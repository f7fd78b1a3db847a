"""Writing files safely: whole or not at all, versioned, and without pickles."""
