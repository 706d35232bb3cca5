"""Running a panel: its stored log, its posts, and the work behind each of its steps."""
