"""The dashboard's pages and the report."""

from fastapi import APIRouter

router = APIRouter()
