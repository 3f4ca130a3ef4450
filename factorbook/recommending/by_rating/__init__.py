"""Lists and new users, from any one model (chapter 13). Start with `lists.py`."""
