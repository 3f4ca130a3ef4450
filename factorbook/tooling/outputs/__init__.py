"""Running the chapters, and keeping their outputs until something could change them."""
