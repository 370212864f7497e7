from tests.models.plan.conftest import upload

__all__ = ["upload"]
