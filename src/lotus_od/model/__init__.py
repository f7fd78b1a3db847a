"""A fitted model: how rows get their scores, a threshold and reasons."""
