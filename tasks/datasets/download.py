"""Fetching the authors' file from their repository, at a pinned commit."""

from pathlib import Path

from leakybayes.errors import FileFormatError
from leakybayes.files import PathLike

FILE_NAME = "SohnJazayeri_PNAS2021.mat"
COMMIT = "93139273d5fcbaac676439fad05a6215a33f2b28"
URL = f"https://raw.githubusercontent.com/jazlab/HS_MJ_metamer_2021/{COMMIT}/{FILE_NAME}"
SHA256 = "1ea11637064da86537618bcf0ef6dc3967af5942a2f55a703e64192e22324e25"


def download_sohn2021(folder: PathLike, *, url: str = URL, sha256: str = SHA256) -> Path:
    """Download the data of Sohn & Jazayeri 2021 (2 MB) into `folder`, and return the file's path.

    A file is kept only if its SHA-256 is right. One that is there already is neither fetched again
    nor overwritten. `url` may name a mirror. The authors state no licence: cite their paper.
    """
    import pooch

    path = Path(folder) / FILE_NAME
    if path.exists():
        if pooch.file_hash(path) != sha256:
            raise FileFormatError(f"{path} exists but is not the authors' file: move it away first")
        return path
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=FILE_NAME, path=folder)
    except ValueError as error:
        raise FileFormatError(f"{url} did not give the authors' file: {error}") from error
    except OSError as error:
        raise OSError(f"could not download {url} to {folder}: {error}") from error
    return path
