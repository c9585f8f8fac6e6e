"""Review, feedback and report pages."""
