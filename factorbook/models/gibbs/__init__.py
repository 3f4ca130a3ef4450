"""`GibbsFM` and its classifier (chapters 12 and 16). Start with `sampler.py`."""
