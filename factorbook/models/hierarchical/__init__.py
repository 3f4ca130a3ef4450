"""`HierarchicalFM` (chapter 17). Start with `sampler.py`."""
