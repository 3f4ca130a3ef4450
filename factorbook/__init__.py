"""The helper package of the book: data, features, models and evaluation.

Each name is loaded when it is first used. `__init__.pyi` says where it is defined.
The plot style is in `factorbook.plots`, which is imported separately.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
