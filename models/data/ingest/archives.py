"""Opening ZIP archives, which NPZ files and workbooks also are, within the limits."""

from pathlib import PurePosixPath, PureWindowsPath
from zipfile import ZipFile, ZipInfo

from models.errors import Invalid, TooLarge
from models.limits import Limits

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.max_unpacked_bytes:
        raise TooLarge.at(
            "",
            f"The file unpacks to more than {limits.max_unpacked_bytes:,} bytes, "
            "the limit set by DITHER_MAX_UNPACKED_BYTES.",
        )


def path_of(member: ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def checked_members(archive: ZipFile, limits: Limits) -> list[ZipInfo]:
    """The archive's files by name, without the litter that file managers leave.

    `zipfile` never reads past a member's declared size, so the sizes can be trusted.
    """
    members = archive.infolist()
    for member in members:
        if ".." in path_of(member).parts or PureWindowsPath(member.filename).root:
            raise Invalid.at(
                "", f"The archive holds {member.filename!r}, a name that leads outside it."
            )
        if member.flag_bits & 1:
            raise Invalid.at("", "The archive is encrypted. Make it again without a password.")
    check_unpacked(sum(member.file_size for member in members), limits)
    return sorted(filter(_is_content, members), key=path_of)


def _is_content(member: ZipInfo) -> bool:
    parts = path_of(member).parts
    hidden = any(part.startswith(".") or part.lower() in _LITTER for part in parts)
    return bool(parts) and not hidden and not member.filename.endswith(("/", "\\"))
