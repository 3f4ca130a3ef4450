"""The book's figures with controls.

Each takes what its chapter has computed, and only draws it. They run in the
browser, so they need no kernel once they are on the page.
"""

from .belief import belief_after_votes
from .descent import learning_curves
from .figure import Figure
from .film_map import film_map
from .film_picker import film_picker
from .screening import screening
from .terms import prediction_terms
from .walk import metropolis_walk

__all__ = [
    "Figure",
    "belief_after_votes",
    "film_map",
    "film_picker",
    "learning_curves",
    "metropolis_walk",
    "prediction_terms",
    "screening",
]
