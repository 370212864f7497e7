"""docs/settings.md, held to the code."""

import re
from pathlib import Path

import pytest
from pydantic import ByteSize, TypeAdapter

from store.settings import Settings

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/settings.md").read_text()
DOCUMENTED = dict(re.findall(r"^\| `DITHER_(\w+)` \| `?(.*?)`? \|", PAGE, re.MULTILINE))


def test_the_page_lists_every_setting_and_no_other():
    assert DOCUMENTED.keys() == {*map(str.upper, Settings.model_fields), "URL", "API_KEY"}


@pytest.mark.parametrize("name", sorted(Settings.model_fields.keys() - {"threads"}))
def test_the_page_gives_the_real_default(name):
    default, stated = Settings.model_fields[name].default, DOCUMENTED[name.upper()]
    if name.endswith("_bytes"):
        assert TypeAdapter(ByteSize).validate_python(stated) == default
    else:
        assert stated.replace(",", "") == str(default or "none")


def test_every_variable_that_a_message_or_page_names_exists():
    patterns = ["README.md", "docs/*.md", "docker-compose.yml", "Dockerfile"]
    patterns += [f"{part}/**/*.py" for part in ("api", "client", "dither", "models", "store")]
    for path in (path for pattern in [*patterns, "worker/*.py"] for path in ROOT.glob(pattern)):
        assert set(re.findall(r"DITHER_([A-Z_]+)", path.read_text())) <= DOCUMENTED.keys(), path
