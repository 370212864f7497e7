"""The `dither` command."""

import click

from dither.commands import service


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dither")
def main() -> None:
    """Train models, and find where noise helps them."""


main.add_command(service.serve)
main.add_command(service.worker)
