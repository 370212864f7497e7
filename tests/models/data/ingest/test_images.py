import numpy as np
import pytest
from PIL import Image

from tests.models.data.ingest.files import archive, picture


def grey(level, size=(8, 8)):
    return picture(Image.new("L", size, level))


def test_folders_are_classes_and_litter_is_not(read):
    members = {
        "pets/dog/1.png": grey(10),
        "pets/cat/2.PNG": grey(20),
        "pets/cat/young/3.png": grey(30),
        "pets/Cat /4.png": grey(40),
        "pets/cat/.DS_Store": "x",
        "pets/notes.txt": "x",
        "__MACOSX/pets/cat/._2.PNG": "x",
    }
    dataset = read(archive(members))
    x, y = dataset.arrays()["x"], dataset.arrays()["y"]
    assert dataset.info.classes == ["cat", "dog"]
    assert dict(zip(x[:, 0, 0, 0], y, strict=True)) == {10: 1, 20: 0, 30: 0, 40: 0}
    assert [members[name] for name in dataset.files()] == [grey(int(n)) for n in x[:, 0, 0, 0]]
    [warning] = dataset.info.warnings
    assert "notes.txt" in warning


@pytest.mark.parametrize(
    ("image", "colour"),
    [
        (Image.new("L", (30, 9), 100), [100, 100, 100]),
        (Image.new("1", (3, 3), 1), [255, 255, 255]),
        (Image.new("RGBA", (8, 8), (9, 9, 9, 0)), [255, 255, 255]),
        (Image.new("RGB", (8, 8), "blue").convert("P"), [0, 0, 255]),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), [0, 255, 255]),
        (Image.new("I;16", (8, 8), 100 * 257), [100, 100, 100]),
    ],
    ids=lambda value: getattr(value, "mode", ""),
)
def test_sizes_and_colour_modes_may_be_mixed(read, image, colour):
    red = picture(Image.new("RGB", (8, 8), "red"))
    x = read(archive({"a/1.tif": picture(image, "TIFF"), "b/1.png": red, "b/2.png": red})).arrays()
    assert x["x"].shape == (3, 8, 8, 3)
    assert (x["x"][0] == colour).all()
    assert (x["x"][1] == [255, 0, 0]).all()


def test_a_photo_is_turned_upright(read):
    upright = np.zeros((32, 16), np.uint8)
    upright[:16] = 255
    sideways = picture(np.rot90(upright), "JPEG", orientation=6)
    [stored] = read(archive({"a/1.jpg": sideways})).arrays()["x"]
    np.testing.assert_allclose(stored[..., 0], upright, atol=3)


def test_large_pictures_shrink_unless_a_size_is_given(read):
    content = archive({"a/1.png": grey(0, (200, 100))})
    assert read(content).info.shape == [32, 64, 1]
    assert read(content, image_size="96x80").info.shape == [80, 96, 1]


def test_train_and_test_folders_are_a_split(read):
    names = ["train/a/1.png", "train/b/1.png", "test/b/1.png"]
    dataset = read(archive({f"set/{name}": grey(0) for name in names}))
    assert dataset.info.classes == ["a", "b"]
    assert dataset.arrays()["y_train"].tolist() == [0, 1]
    assert dataset.arrays()["y_test"].tolist() == [1]


def test_a_damaged_picture_is_named(read):
    whole = picture(Image.effect_noise((32, 32), 50))
    error = read.refusal(archive({"a/1.png": whole, "b/2.png": whole[:300]}))
    assert "'b/2.png' is truncated" in str(error)
