"""A lecture from each chapter: its script, what it borrows, and the deck."""
