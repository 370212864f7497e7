"""The doctor command."""

from pathlib import Path

import click

from dither.commands import options
from dither.exits import Exit


@click.command()
@options.data_dir
@options.url("none is checked")
@options.as_json
def doctor(data_dir: Path | None, url: str | None, as_json: bool) -> None:
    """Check devices, database, broker and files, and try training."""
    from dither.checks import findings
    from dither.output import console

    found = []
    for finding in findings(options.settings(data_dir), url):
        found.append(finding)
        if not as_json:
            mark = ("ok    ", "green") if finding.ok else ("FAILED", "bold red")
            console.line(console.styled(*mark), f"  {finding.check:<10}{finding.detail}")
    if as_json:
        console.as_json(found)
    if not all(finding.ok for finding in found):
        raise click.exceptions.Exit(Exit.FAILED)
