"""From ids to sparse columns, and which columns describe users or items."""
