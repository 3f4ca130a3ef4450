"""`factorbook grade`."""
