"""The commands, and the questions that some of them ask back."""
