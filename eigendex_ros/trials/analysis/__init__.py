"""What one log says: its score, its replay, and how familiar its observations were."""
