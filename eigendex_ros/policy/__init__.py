"""Policy files, their contracts, and the controller that runs them."""
