"""The team's record: recording decisions, recalling them, notes, reviews, and the watch on their evidence."""
