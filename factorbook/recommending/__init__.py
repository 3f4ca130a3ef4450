"""Lists and new users, for any model that has the interface in `models/base.py`."""
