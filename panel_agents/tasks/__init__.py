"""One module for each kind of model call: what it is shown, and how its answer is read."""
