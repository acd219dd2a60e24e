part.
