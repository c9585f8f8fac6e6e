"""Makes `nbgrader generate_assignment`, `autograde` and `generate_feedback` run our commands.

Preprocessors would not do. Before it runs any, nbgrader's loop deletes the last output, copies hidden files into the
release and follows a submission's links; and it rejects a renamed notebook. The converter's class cannot be
configured, but its exporter's can, and that is made just before the loop starts. So these exporters replace the loop.
"""

from fnmatch import fnmatchcase
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from autograder.course import Course
from autograder.plugin.courses import running_course
from autograder.results.errors import UserError


class _Takeover(NotebookExporter):
    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self._converter = parent
        parent.convert_notebooks = self._convert_all

    def convert(self, course: Course, name: str) -> None:
        raise NotImplementedError

    def students(self, course: Course, name: str) -> list[str]:
        pattern = self._converter.coursedir.student_id
        return [each.student for each in course.submissions(name) if fnmatchcase(each.student, pattern)]

    def _convert_all(self) -> None:
        converter = self._converter
        notebooks = sorted(path for paths in converter.assignments.values() for path in paths)
        converter.notebooks = notebooks
        names = {converter.init_single_notebook_resources(path)["nbgrader"]["assignment"] for path in notebooks}
        try:
            course = running_course(converter.config, converter.coursedir)
            converter.run_pre_convert_hook()
            for name in sorted(names):
                self.convert(course, name)
            converter.run_post_convert_hook()
        except UserError as error:
            self.log.error("%s", error)
            raise NbGraderException(str(error)) from error


class Release(_Takeover):
    def convert(self, course: Course, name: str) -> None:
        from autograder.authoring.release import prepare_release

        if course.release(name).exists() and not self._converter.force:
            self.log.info("Skipping existing assignment: %s", course.release(name))
            return
        release = prepare_release(course, name)
        release.write(record=not self._converter.no_database)
        for warning in release.warnings:
            self.log.warning("%s", warning)
        self.log.info("Verified %s, and wrote %s", name, course.release(name))


class Grade(_Takeover):
    def convert(self, course: Course, name: str) -> None:
        from autograder.grading.batch import grade_assignment

        students = self.students(course, name)
        summary = grade_assignment(course, name, students=students, force=self._converter.force)
        for standing in summary.standings:
            score = "no score" if standing.score is None else f"{standing.score:g} of {standing.max_score:g}"
            self.log.info("%s: %s, %s", standing.student, score, standing.status)
            for reason in standing.review:
                self.log.warning("%s: %r", standing.student, reason)
        if summary.source_edited:
            self.log.warning("source/ was edited after %s was generated. These marks are by what was generated.", name)
        if summary.failed:
            raise UserError(f"Grading failed for {', '.join(summary.failed)}. They are held; run this again to retry.")


class Feedback(_Takeover):
    def convert(self, course: Course, name: str) -> None:
        from autograder.pages import write_feedback

        students = self.students(course, name)
        written = {sheet.result.student for sheet in write_feedback(course, name, students)}
        self.log.info("Wrote the feedback on %s for %d of %d students", name, len(written), len(students))
        if left := [student for student in students if student not in written]:
            self.log.warning("Autograde these first, since their work is not graded as it stands: %s", ", ".join(left))
