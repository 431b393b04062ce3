"""A small example of each layout, to download and fill in."""

from mlabel_core.reading.options import Upload
from mlabel_core.reading.pictures import zipped

_TEXTS = "photo 1,Curled up and purring", "photo 2,Fetching a stick", "photo 3,Asleep under a blanket"

# For each layout, its files by name.
TEMPLATES: dict[str, dict[str, str]] = {
    "long": {
        "votes.csv": "item,assessor,label\nphoto 1,Ana,cat\nphoto 1,Ben,cat\nphoto 2,Ana,dog\nphoto 2,Ben,dog\n"
        "photo 3,Ana,cat\nphoto 3,Ben,dog\n",
        "items.csv": f"item,text,weight\n{_TEXTS[0]},4.1\n{_TEXTS[1]},22.5\n{_TEXTS[2]},\n",
        "gold.csv": "item,gold\nphoto 1,cat\nphoto 3,dog\n",
    },
    "wide": {
        "wide.csv": f"item,text,Ana,Ben,Chi,gold\n{_TEXTS[0]},cat,cat,cat,cat\n{_TEXTS[1]},dog,dog,,\n"
        f"{_TEXTS[2]},cat,dog,dog,dog\n"
    },
    "survey": {"survey.csv": "assessor,photo 1,photo 2,photo 3\nAna,cat,dog,cat\nBen,cat,dog,dog\nChi,cat,,dog\n"},
    "counts": {"counts.csv": "item,votes_cat,votes_dog\nphoto 1,3,0\nphoto 2,0,2\nphoto 3,1,2\n"},
    "candidates": {
        "candidates.csv": "item,candidates,weight\nphoto 1,cat,4.1\nphoto 2,dog,22.5\nphoto 3,cat|dog,18.0\n"
    },
    "per-assessor": {
        "Ana.csv": "item,label\nphoto 1,cat\nphoto 2,dog\nphoto 3,cat\n",
        "Ben.csv": "item,label\nphoto 1,cat\nphoto 2,dog\nphoto 3,dog\n",
    },
    "cross-table": {"cross-table.csv": ",cat,dog\ncat,12,2\ndog,1,15\n"},
}


def template(layout: str) -> Upload:
    """Returns an `Upload` with the name and bytes of the layout's example file, or of a zip if it has several files."""
    (name, text), *others = TEMPLATES[layout].items()
    return Upload(f"{layout}.zip", zipped(TEMPLATES[layout].items())) if others else Upload(name, text.encode())
