"""The `dither` command."""

from typing import Any

import click

from dither.commands import doctor, jobs, keys, predict, service, training
from dither.exits import Exit, explain

EPILOG = """\b
To begin:
  dither study data.csv --target COLUMN

\b
Exit codes:
  1  a job or a check failed     3    the service cannot be used
  2  a mistake in the input      130  interrupted"""


class Commands(click.Group):
    """Lists commands in the order given, and ends on ordinary errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(Exit.INTERRUPTED)
        except click.ClickException, click.exceptions.Exit, BrokenPipeError:
            raise
        except Exception as error:
            if (explanation := explain(error)) is None:
                raise
            from dither.output import console

            code, lines = explanation
            for line in lines:
                console.note(console.styled("Error: ", "bold red"), line)
            ctx.exit(code)


@click.group(
    cls=Commands,
    commands=[
        training.study,
        training.train,
        training.validate,
        predict.predict,
        jobs.jobs,
        jobs.show,
        jobs.cancel,
        jobs.download,
        service.serve,
        service.worker,
        keys.keys,
        doctor.doctor,
    ],
    epilog=EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="dither")
def main() -> None:
    """Train models, and find where noise helps them."""
