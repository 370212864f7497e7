"""Turning a picture file into pixels, in uploads and in predictions."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from models.errors import Invalid

# Pillow knows many more, some of which it hands to other programs.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\x00\x00|II\*\x00|MM\x00\*|RIFF....WEBP|P[56]\n",
    re.DOTALL,
)

_GREY_MODES = {"1", "L", "LA", "I", "F", "I;16", "I;16B", "I;16L"}
_SIDEWAYS = {5, 6, 7, 8}
_MOST_PIXELS = 64_000_000


def measure(file: IO[bytes], name: str) -> tuple[int, int, int]:
    """A picture's upright height, width and channels, without decoding it."""
    with _opened(file, name) as image:
        sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        height, width = image.size if sideways else image.size[::-1]
        return height, width, 1 if image.mode in _GREY_MODES else 3


def pixels(data: bytes, shape: Sequence[int], name: str) -> NDArray[np.uint8]:
    """A picture upright, on white, and stretched to `shape`: height, width, and 1 or 3 channels."""
    with _opened(io.BytesIO(data), name) as image:
        # A JPEG decodes several times faster at a fraction of its size.
        image.draft(None, (2 * max(shape[:2]),) * 2)
        return _fitted(_on_white(_eight_bit(ImageOps.exif_transpose(image))), shape)


def resized(picture: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[np.uint8]:
    """Stored pixels, [height, width, channels], at another shape."""
    return _fitted(Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture), shape)


def _fitted(image: Image.Image, shape: Sequence[int]) -> NDArray[np.uint8]:
    height, width, channels = shape
    image = image.convert("L" if channels == 1 else "RGB")
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(shape)


@contextmanager
def _opened(file: IO[bytes], name: str) -> Iterator[Image.Image]:
    too_large = Invalid.at("", f"{name} has more than {_MOST_PIXELS:,} pixels. Make it smaller.")
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError, SyntaxError, ValueError, EOFError:
        raise Invalid.at(
            "", f"{name} is truncated, or is not a picture in one of {', '.join(FORMATS)}."
        ) from None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip deep pictures to white."""
    if image.mode[0] not in "IF":
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
