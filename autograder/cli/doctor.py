"""`autograder doctor`."""

import click


@click.command()
def doctor_command() -> None:
    """Show what confines student code on this machine, by running a small notebook that tries each rule."""
    from autograder.runner.doctor import examine

    findings = examine()
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        verdict = click.style("ok  ", fg="green") if finding.holds else click.style("FAIL", fg="red", bold=True)
        click.echo(f"{verdict}  {finding.subject:<{width}}  {finding.detail}")
    if not all(finding.holds for finding in findings):
        raise click.ClickException("This machine cannot grade untrusted notebooks safely.")
