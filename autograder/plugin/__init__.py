"""nbgrader's extension points. Every command loads this through the course's config, so it imports nothing heavy."""

from traitlets.config import Config


def configure(c: Config) -> None:
    """Call this in nbgrader_config.py to make nbgrader's commands and formgrader's buttons work through autograder."""
    c.GenerateAssignment.exporter_class = "autograder.plugin.converters.Release"
    c.Autograde.exporter_class = "autograder.plugin.converters.Grade"
    c.GenerateFeedback.exporter_class = "autograder.plugin.converters.Feedback"
    c.ExportApp.plugin_class = "autograder.plugin.export.CsvExport"
