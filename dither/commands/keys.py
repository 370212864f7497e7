"""API keys, kept in the service's own database: keys create, list and revoke."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dither.commands import options
from dither.exits import Mistake

if TYPE_CHECKING:
    from store.store import Store


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.argument("owner")
@options.data_dir
def create(owner: str, data_dir: Path | None) -> None:
    """Print a new key for OWNER. It cannot be shown again.

    What was made before the first key belongs to the owner `default`.
    """
    from dither.output import console

    with _opened(data_dir) as store:
        first = not store.keys.ever_existed()
        click.echo(store.keys.create(owner))
    if first:
        place = "this database" if store.settings.database_url else store.settings.data_dir
        console.note(f"This is the first key in {place}: from now on, every request needs one.")


@keys.command("list")
@options.data_dir
@options.as_json
def list_keys(data_dir: Path | None, as_json: bool) -> None:
    """List the keys' ids and owners."""
    from api.dashboard.words import timestamp
    from dither.output import console

    with _opened(data_dir, existing=True) as store:
        found = store.keys.all()
    if as_json:
        console.as_json(found)
    elif found:
        rows = [
            (
                key.id,
                key.owner,
                timestamp(key.created_at),
                "revoked" if key.revoked_at else "active",
            )
            for key in found
        ]
        console.table(["Key", "Owner", "Created", "Status"], rows)
    else:
        console.note("No keys.")


@keys.command()
@click.argument("key")
@options.data_dir
def revoke(key: str, data_dir: Path | None) -> None:
    """Revoke KEY: the key itself, or its id from `keys list`."""
    from dither.output import console

    with _opened(data_dir, existing=True) as store:
        store.keys.revoke(key)
    console.note("Revoked.")


def _opened(data_dir: Path | None, *, existing: bool = False) -> closing[Store]:
    from dither.serve import open_store

    settings = options.settings(data_dir)
    if existing and not (settings.database_url or settings.data_dir.is_dir()):
        raise Mistake(f"No service keeps its data in {settings.data_dir}. Give --data-dir.")
    return closing(open_store(settings))
