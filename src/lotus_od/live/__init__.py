"""`lotus review`: the report as a live page, whose marks are saved and learnt from at once."""
