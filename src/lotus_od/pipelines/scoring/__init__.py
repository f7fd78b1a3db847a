"""A later table, compared and scored with a saved model."""
