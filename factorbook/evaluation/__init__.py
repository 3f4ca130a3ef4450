"""How good predictions, intervals and lists are."""
