"""Templates made into replies, each with a policy that allows nothing from elsewhere."""

import json
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from api.dashboard import words
from api.dashboard.views import comparison, noise_map, scores
from api.dashboard.views.job import JobPage
from api.http.access import COOKIE

STATIC = Path(__file__).with_name("static")
NOTHING_ELSE = "default-src 'none'; base-uri 'none'"
PAGE_POLICY = (
    f"{NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'"
)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return _render(template, status, PAGE_POLICY, signed_in=COOKIE in request.cookies, **values)


def report(job: JobPage) -> HTMLResponse:
    """The policy is also written into the file, so that it still holds once saved."""
    style = Markup(_static("base.css") + _static("results.css"))
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"{NOTHING_ELSE}; style-src 'sha256-{digest}'; img-src data:; form-action 'none'"
    return _render("job.html", 200, policy, page=job, report={"policy": policy, "style": style})


def _render(template: str, status: int, policy: str, **values: Any) -> HTMLResponse:
    headers = {
        "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(_templates().get_template(template).render(values), status, headers)


def _message(text: str) -> Markup:
    """The service's messages put commands and fields between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(STATIC.with_name("templates")),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {function.__name__: function for function in words.FILTERS}
    templates.filters["indented"] = lambda value: json.dumps(value, indent=2, ensure_ascii=False)
    templates.filters["message"] = _message
    templates.tests["cancellable"] = lambda job: job.status in ("queued", "running")
    templates.globals |= {
        "logo": Markup(_static("icon.svg")),
        "best_of": scores.best_of,
        "held_out": scores.held_out,
        "measured": scores.measured,
        "most_compared": comparison.MOST_COMPARED,
        "shortlist": noise_map.SHORTLIST,
    }
    return templates
