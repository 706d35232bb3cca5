"""The SQL, one small class for each subject. It runs unchanged on both databases."""
