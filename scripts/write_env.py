"""Write the secrets that docker-compose.yml needs to `.env` in this folder, unless it exists."""

import os
import secrets
import sys

SECRETS = f"""\
# The first API key. Send it as "Authorization: Bearer KEY".
DITHER_BOOTSTRAP_KEY=dk_{secrets.token_hex(24)}
# PostgreSQL keeps the password that it first started with: change it there before changing it here.
POSTGRES_PASSWORD={secrets.token_hex(24)}
REDIS_PASSWORD={secrets.token_hex(24)}
"""

try:
    descriptor = os.open(".env", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
except FileExistsError:
    print(".env exists, and is left as it is.", file=sys.stderr)
else:
    with os.fdopen(descriptor, "w") as file:
        file.write(SECRETS)
    print("Wrote .env. Your API key is its DITHER_BOOTSTRAP_KEY.", file=sys.stderr)
