"""Markdown as chat platforms need it: split to fit, with code left alone and tables made readable."""
