"""The event loop, the whole-path route beside it, and ``run`` and ``compare``."""
