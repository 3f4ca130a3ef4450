"""`Recommender` (chapter 15). Start with `signals.py`, and then `choice_model.py`."""
