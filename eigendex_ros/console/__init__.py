"""The web page that shows a run to its operator, or plays a log back."""
